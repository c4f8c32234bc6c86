from random import Random

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from burble import Card, Markdown
from burble_adapters.discord.formatting import content_of, embed_of

PIECES = [
    *"*_`~|[]()<>#@\\&\"'{} ",
    "**",
    "<b>",
    "](https://a.b)",
    "\ue0000\ue001",
    "word",
    "&amp;",
]


@pytest.mark.parametrize("seed", range(5))
def test_arguments_stay_text(seed):
    rng = Random(seed)
    for _ in range(200):
        text = f"a{''.join(rng.choices(PIECES, k=6))}z"
        made = Markdown("**{}** and {}", text, Markdown("*{}*", text))
        assert made == f"{text} and {text}"
        body = LexborHTMLParser(made.html()).body
        assert (body.text(), [node.tag for node in body.css("body *")]) == (
            made,
            ["p", "strong", "em"],
        )
        [read] = MarkdownIt().parseInline(content_of(made))
        assert {token.type.partition("_")[0] for token in read.children} == {"text", "strong", "em"}


@pytest.mark.parametrize(
    ("address", "href"),
    [
        ("https://a.b/c?d=e&f", "https://a.b/c?d=e&amp;f"),
        ("javascript:x", "#"),
        ('http://a") b', "http://a%22%29%20b"),
    ],
)
def test_an_address_cannot_leave_its_link(address, href):
    assert Markdown("[x]({})", address).html() == f'<p><a href="{href}">x</a></p>'


def test_plain_text_keeps_lists_and_addresses():
    made = Markdown.lines([Markdown("- `{}`", "a"), Markdown("- [b](https://b.c)"), "*c*"])
    assert made == "• a\n• b (https://b.c)\n*c*" and made.html().endswith("</ul>\n<p>*c*</p>")


def test_a_card_too_large_for_discord_goes_as_text():
    assert embed_of(Card("t", fields={"a": "b"})) and not embed_of(
        Card("t", fields={"a": "b" * 1025})
    )
