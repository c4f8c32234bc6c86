"""A room exported from Element as JSON."""

from collections.abc import Iterator

from burble import matrix_events
from burble.readers import json_stream
from burble.readers.source import Reader, Source
from burble.records import Record, Skip


def _read(source: Source) -> Iterator[Record | Skip]:
    if not source.is_wanted_chat:
        return iter(())
    # Keyed by the sender too, since only a message's own author may edit it.
    edits = {
        (target, f"matrix:{event.get('sender')}"): matrix_events.words(event).text
        for event in json_stream.items(source, "messages.item")
        if (target := matrix_events.edited_event(event)) and event["content"].get("m.new_content")
    }

    def convert(event: dict[str, object]) -> Record | Skip:
        if not isinstance(event, dict):
            raise TypeError
        if matrix_events.edited_event(event):
            return Skip("edits, applied to their messages")
        said = matrix_events.speech(event, matrix_events.words(event).text)
        if isinstance(said, Record):
            said.text = edits.get((said.id or "", said.author or ""), said.text)
        return said

    return json_stream.convert_each(json_stream.items(source, "messages.item"), convert)


element = Reader(
    "Element",
    lambda source: {"room_name", "messages"} <= json_stream.shape(source),
    _read,
    chats=Source.as_chat,
    owns_archive=lambda source: source.archived,
)
