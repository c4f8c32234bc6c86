"""Mentions, as each client writes them."""

import pytest

from burble.formats.matrix import words_of


def pill(client, user, name):
    """The plain and the formatted form."""
    link = f"https://matrix.to/#/{user}"
    plain, label, link = {
        "Element Web": (name, name, link),
        "Element X": (f"[{user}]({link})", user, link),
        "FluffyChat": (f"@[{name}]", f"@[{name}]", link),
        "Cinny": (user, f"@{name}", link.replace("@", "%40").replace(":x", "%3Ax")),
    }[client]
    return plain, f'<a href="{link}">{label}</a>'


def content(client, template, **people):
    forms = {key: pill(client, *person) for key, person in people.items()}
    body, markup = (template.format(**{k: v[n] for k, v in forms.items()}) for n in (0, 1))
    return {"msgtype": "m.text", "body": body, "formatted_body": markup}


CLIENTS = ["Element Web", "Element X", "FluffyChat", "Cinny"]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{bot} how are you", "how are you"),
        ("{bot}: !stats", "!stats"),
        ("how are you {bot}", "how are you"),
        ("{ann}: good morning", "good morning"),
        ("I saw {ann} today", "I saw ann today"),
    ],
)
def test_words(client, template, text):
    said = content(client, template, bot=("@bot:x", "The Bot"), ann=("@ann:x", "ann"))
    assert words_of({"content": said}, "@bot:x").text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<mx-reply><a href='https://matrix.to/#/@a:x'>a</a> old</mx-reply>new &amp; so",
            "new & so",
        ),
        ("<A class=p HREF='matrix:u/bot:x?action=chat'><b>Bot</b></A> hi<br>there", "hi\n\nthere"),
        ("So. <span data-mx-spoiler>the butler</span>", "So.  ||…||"),
        ("<pre><code>rm -rf</code></pre>", "||…||"),
        ("<div>" * 20_000 + "<span data-mx-spoiler>x", "||…||"),
    ],
    ids=["reply", "odd link", "spoiler", "code", "endless"],
)
def test_markup(markup, text):
    said = {"content": {"body": "the butler", "formatted_body": markup}}
    assert words_of(said, "@bot:x").text == text


async def test_each_client_can_give_commands_and_name_people(bot, host, room):
    for number, client in enumerate(CLIENTS):
        people = {"bot": (host.bot_id, "The Bot"), "ann": (f"@ann{number}:x", "Ann Lee")}
        await host.send(room, content(client, "{bot} !ignore add {ann}", **people))
        await host.send(room, content(client, f"{{bot}} hello {number}", **people))
    await host.ask(room, "!ignore list", "Ignored: @ann0:x, @ann1:x, @ann2:x, @ann3:x")
    await bot.comes_to_hold(room, [f"hello {number}" for number in range(4)])
