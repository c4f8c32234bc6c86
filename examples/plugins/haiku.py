"""/set style haiku: the room's words, in three short parts."""

from collections.abc import Iterator

from burble import Draft, Plugin, Voice

plugin = Plugin()


@plugin.style
def haiku(voice: Voice) -> Iterator[Draft]:
    for draft in voice.sentences(about=voice.prompt):
        words = draft.text.lower().split()
        if third := len(words) // 3:
            parts = words[:third], words[third:-third], words[-third:]
            yield draft.reworded(" ~ ".join(map(" ".join, parts)))
