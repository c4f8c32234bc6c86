"""The built-in reply styles, and finding all that are installed."""

import logging
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points

from burble.errors import SettingError
from burble.markov.voice import Style, Voice

# What the room would answer, unlike the recent replies.
chat = Style(Voice.answers)
# Any sentence, walked from the start. Only a topic that is asked for is kept to.
babble = Style(lambda voice: voice.sentences("" if voice.is_reply else voice.prompt), varies=False)
# What followed the conversation's last characters before, word for word.
parrot = Style(Voice.continuations, varies=False, quotes=True)


@cache
def installed_styles() -> dict[str, Style]:
    found = {}
    for entry in entry_points(group="burble.styles"):
        try:
            style = entry.load()
            found[entry.name.lower()] = style if isinstance(style, Style) else Style(style)
        except Exception:
            logging.getLogger(__name__).exception("Skipped the style %s", entry.name)
    return found


def check_style(name: str, styles: Mapping[str, Style]) -> None:
    if name not in styles:
        raise SettingError(f"style must be one of: {', '.join(sorted(styles))}.")
