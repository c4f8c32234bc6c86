"""A room exported from Element as JSON."""

from collections.abc import Iterator

from burble.errors import FileError
from burble.formats import json_stream
from burble.formats.matrix import edited_event, speech, words_of
from burble.formats.source import Reader, Source
from burble.formats.tables import label
from burble.types.record import LONGEST_MESSAGE, Record, Skip

_MOST_EDITED, _EDIT_OVERHEAD = 40_000_000, 100  # characters that are held while reading


def _read(source: Source) -> Iterator[Record | Skip]:
    # Keyed by the sender too, since only a message's own author may edit it.
    edits, size = dict[tuple[str | None, str | None], str](), 0
    for event in json_stream.items(source, "messages.item"):
        if (target := edited_event(event)) and event["content"].get("m.new_content"):
            text = words_of(event).text[: LONGEST_MESSAGE + 1]
            edits[label(target), label(f"matrix:{event.get('sender')}")] = text
            if (size := size + len(text) + _EDIT_OVERHEAD) > _MOST_EDITED:
                raise FileError("it has too many edits; export a shorter time")

    def convert(event: dict[str, object]) -> Record | Skip:
        if not isinstance(event, dict):
            raise TypeError
        if edited_event(event):
            return Skip("edits, applied to their messages")
        said = speech(event, words_of(event).text)
        if isinstance(said, Record):
            said.text = edits.get((said.id or "", said.author or ""), said.text)
        return said

    return json_stream.convert_each(json_stream.items(source, "messages.item"), convert)


element = Reader(
    "Element",
    lambda source: {"room_name", "messages"} <= json_stream.shape(source),
    _read,
    owns_archive=lambda source: bool(source.archive),
)
