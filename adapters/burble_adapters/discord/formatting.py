"""Formatted text, cards and buttons as Discord shows them."""

import re
from collections.abc import Sequence

import discord
from burble import Button, Card, File, Markdown

BUTTON_PREFIX = "burble "
# An address stays as it is, since Discord would take a backslash as part of it.
_MARKUP = re.compile(
    r"(https?://[\w./?=&%#:+-]+)|([\\*_~|`\[\]<>#@]|^[ \t]*-|^[ \t]*\d+\.(?= ))", re.MULTILINE
)
_TITLE, _DESCRIPTION, _FIELD_VALUE, _FIELDS, _WHOLE_EMBED = 256, 4096, 1024, 25, 6000  # at most


def content_of(text: str) -> str:
    return text.source(_escape) if isinstance(text, Markdown) else text


def embed_of(card: Card) -> discord.Embed | None:
    """None if it is larger than Discord allows."""
    title, description = _as_text(card.heading), _as_text(card.text)
    fields = [(_as_text(name), _as_text(value)) for name, value in card.fields.items()]
    embed = discord.Embed(title=title, description=description)
    for name, value in fields:
        embed.add_field(name=name, value=value)
    if card.picture:
        embed.set_image(url=f"attachment://{picture_name(card.picture)}")
    fits = len(title) <= _TITLE and len(description) <= _DESCRIPTION and len(fields) <= _FIELDS
    fields_fit = all(len(name) <= _TITLE and len(value) <= _FIELD_VALUE for name, value in fields)
    return embed if fits and fields_fit and len(embed) <= _WHOLE_EMBED else None


def picture_name(picture: File) -> str:
    """An embed can refer only to a plain name."""
    return re.sub(r"[^\w.-]", "_", picture.name, flags=re.ASCII)


def view_of(buttons: Sequence[Button], is_confirmation: bool) -> discord.ui.View:
    view = discord.ui.View()
    for number, button in enumerate(buttons, 1):
        is_grave = is_confirmation and number == 1
        style = discord.ButtonStyle.danger if is_grave else discord.ButtonStyle.secondary
        custom_id = f"{BUTTON_PREFIX}{number}"
        view.add_item(discord.ui.Button(style=style, label=button.label, custom_id=custom_id))
    view.stop()  # a click arrives as a command, so discord.py need not wait for it
    return view


def _as_text(text: str) -> str:
    return Markdown("{}", text).source(_escape)


def _escape(text: str, setting: str) -> str:
    if setting == "text":
        return _MARKUP.sub(lambda found: found[1] or f"{found[2][:-1]}\\{found[2][-1]}", text)
    return text.replace("`", "ˋ")  # nothing can be escaped within code
