"""Finds the people, spoilers and code in a Matrix message.

Clients agree only in the HTML. In the plain body, Element Web writes a person's name, Cinny their
id, FluffyChat "@[name]" and Element X a Markdown link, and all write a spoiler's words unmarked.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from burble.text.hidden import PLACEHOLDER

_MOST_TAGS = 600  # parsing nested ones takes quadratic time
_LINK_TO_PERSON = r"(?:https://matrix\.to/#/(?:@|%40)|matrix:u/)([^?/\s()\[\]]++)"
_PERSON = re.compile(_LINK_TO_PERSON).match
_MARKDOWN_PILL = re.compile(rf"\[([^\[\]]++)\]\({_LINK_TO_PERSON}[^\s()\[\]]*+\)")
_DECORATED_NAME = re.compile(r"@\[?(.+?)\]?(?:#\w{1,8})?").fullmatch
_LONGEST_NAME = 256
_SPOILER = "data-mx-spoiler"
_SIGNS = ("matrix.to/#/", "matrix:u/", _SPOILER, "<pre")  # without any, the plain body says it all
_MARKS = {"code": "`", "em": "*", "strong": "**"}  # as they were typed
_BLOCKS = {"br", "p", "div", "li", "blockquote", "tr", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


class Pill(NamedTuple):
    user: str
    name: str


Part = str | Pill


def parts_of(body: str, markup: str) -> list[Part]:
    if not any(sign in markup for sign in _SIGNS):
        parts = list(_from_plain(body))
    elif markup.count("<") > _MOST_TAGS:
        parts = [PLACEHOLDER]
    else:
        root = LexborHTMLParser(markup.encode(errors="replace")).body
        parts = list(_from_html(root)) if root else []
    while parts and isinstance(parts[0], str) and not parts[0].strip():
        del parts[0]
    return parts or [body if _SPOILER not in markup else PLACEHOLDER]


def _from_plain(body: str) -> Iterator[Part]:
    position = 0
    for link in _MARKDOWN_PILL.finditer(body):
        yield from (body[position : link.start()], _pill(link[2], link[1]))
        position = link.end()
    yield body[position:]


def _from_html(root: LexborNode) -> Iterator[Part]:
    waiting: list[LexborNode | str] = [root]  # a stack, since nesting may be deep
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield node.text_content or ""
        elif not node.is_element_node or node.tag == "mx-reply":
            continue
        elif node.tag == "pre" or _SPOILER in node.attributes:
            yield f" {PLACEHOLDER} "
        elif person := _PERSON(node.attributes.get("href") or ""):
            yield _pill(person[1], node.text())
        else:
            edge = "\n" if node.tag in _BLOCKS else _MARKS.get(node.tag or "", "")
            children = list(node.iter(include_text=True))
            waiting += [edge, *reversed(children), edge]


def _pill(linked: str, label: str) -> Pill:
    user, label = f"@{unquote(linked)}", label.strip()[:_LONGEST_NAME]
    if label in ("", user):
        return Pill(user, user[1:].partition(":")[0])
    decorated = _DECORATED_NAME(label)
    return Pill(user, decorated[1] if decorated else label)
