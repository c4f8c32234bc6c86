"""Formatted text whose arguments stay text: only the template is ever parsed."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import count
from string import Formatter
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import quote

from burble.text.printing import printable
from burble.types.file import File

Setting = Literal["text", "code", "address"]  # where in the template an argument stands
_SLOT = re.compile("\ue000(\\d+)\ue001")  # private-use characters, which parse like letters
_NO_SLOT_MARKS = str.maketrans("", "", "\ue000\ue001")
_SAFE_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE).match


class Markdown(str):
    """`Markdown("**{}**!", name)`. As a string it is plain, for platforms without formatting."""

    _template: str
    _arguments: list[str]

    def __new__(cls, template: str, *arguments: object, **named: object) -> Self:
        parts, texts, formatter, positions = [], list[str](), Formatter(), count()
        for literal, field, spec, conversion in formatter.parse(template):
            parts.append(printable(literal).translate(_NO_SLOT_MARKS))
            if field is None:
                continue
            value, _ = formatter.get_field(field or str(next(positions)), arguments, named)
            if isinstance(value, Markdown):
                parts.append(_renumbered(value._template, len(texts)))
                texts += value._arguments
            else:
                parts.append(_slot(len(texts)))
                texts.append(
                    printable(format(formatter.convert_field(value, conversion), spec or ""))
                )
        joined = "".join(parts)
        made = super().__new__(
            cls, _SLOT.sub(lambda slot: texts[int(slot[1])], _parsed(joined).plain)
        )
        made._template, made._arguments = joined, texts
        return made

    @staticmethod
    def lines(lines: Iterable[str]) -> "Markdown":
        """One below the other. Those that are plain strings stay text."""
        items, template, in_list = list(lines), "", False
        for item in items:
            is_listed = isinstance(item, Markdown) and item._template.rpartition("\n")[
                2
            ].startswith("- ")
            template += "\n{}\n" if in_list and not is_listed else "{}\n"
            in_list = is_listed
        return Markdown(template.rstrip("\n"), *items)

    def html(self) -> str:
        def escape(text: str, setting: Setting) -> str:
            return (
                html.escape(text).replace("\n", "<br>") if setting == "text" else html.escape(text)
            )

        return self._filled(_parsed(self._template).html, escape)

    def source(self, escape: Callable[[str, Setting], str]) -> str:
        """For a platform that reads markdown itself, and so knows how to escape for it."""
        return self._filled(self._template, escape)

    def _filled(self, rendered: str, escape: Callable[[str, Setting], str]) -> str:
        parsed = _parsed(self._template)

        def fill(slot: re.Match[str]) -> str:
            text, setting = self._arguments[int(slot[1])], parsed.settings.get(slot[1], "text")
            if slot[1] in parsed.whole_addresses:
                text = quote(text, "/:?&=#%+@!$,;") if _SAFE_ADDRESS(text) else "#"
            elif setting == "address":
                text = quote(text, "")
            return escape(text, setting)

        return _SLOT.sub(fill, rendered)


class Card(Markdown):
    """A title, text, fields and a picture. Where there are no cards, it is formatted text."""

    heading: str
    text: str
    fields: Mapping[str, str]
    picture: File | None

    def __new__(
        cls,
        title: str,
        text: str = "",
        fields: Mapping[str, str] | None = None,
        picture: File | None = None,
    ) -> Self:
        listed = [Markdown("**{}:** {}", *field) for field in (fields or {}).items()]
        lines = Markdown.lines(filter(None, [Markdown("**{}**", title), text, *listed]))
        card = super().__new__(cls, "{}", lines)
        card.heading, card.text, card.fields, card.picture = title, text, fields or {}, picture
        return card


class _Parsed(NamedTuple):
    plain: str
    html: str
    settings: dict[str, Setting]  # by slot
    whole_addresses: set[str]  # the slots that begin an address, and so choose its scheme


@lru_cache(maxsize=256)
def _parsed(template: str) -> _Parsed:
    parser, settings, whole = _parser(), dict[str, Setting](), set[str]()
    blocks = parser.parse(template)
    tokens = [token for block in blocks for token in block.children or [block]]
    for token in tokens:
        if token.type in ("code_inline", "code_block", "fence"):
            settings |= dict.fromkeys(_SLOT.findall(token.content), "code")
        elif address := token.attrs.get("href"):
            settings |= dict.fromkeys(_SLOT.findall(address), "address")
            whole.update(first.groups() if (first := _SLOT.match(address)) else ())
    rendered = parser.renderer.render(blocks, parser.options, {}).strip()
    return _Parsed("".join(_plain(tokens)).rstrip("\n"), rendered, settings, whole)


def _plain(tokens: Iterable[Any]) -> Iterator[str]:
    address = ""
    for token in tokens:
        if token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrs['href']})"
        elif token.type == "link_close":
            yield address
        elif token.type == "list_item_open":
            yield f"{token.info}. " if token.info else "• "
        elif token.type in ("softbreak", "hardbreak", "paragraph_close", "heading_close"):
            yield "\n"
        else:
            yield token.content


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt  # slow to import

    class Parser(MarkdownIt):
        def normalizeLink(self, url: str) -> str:  # which would encode the slots
            return url

    return (
        Parser("commonmark", {"html": False, "breaks": True})
        .enable("strikethrough")
        .disable("image")
    )


def _slot(number: int) -> str:
    return f"\ue000{number}\ue001"


def _renumbered(template: str, offset: int) -> str:
    return _SLOT.sub(lambda slot: _slot(int(slot[1]) + offset), template)
