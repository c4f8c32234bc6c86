"""A room's events, once decrypted, in Burble's terms."""

import re
from contextlib import suppress
from functools import partial

from cachetools import LRUCache

from burble import Attachment, Deletion, Edit, Invocation, Message, Record, Skip
from burble.formats.matrix import (
    Words,
    answered_event,
    edited_event,
    field,
    speech,
    text_field,
    time_of,
    words_of,
)
from burble_adapters.matrix import media
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.rooms import Room

_COMMAND_NAME = re.compile(r"[a-zA-Z][\w-]*+(?:\s|$)").match
_REMEMBERED = 10_000
_UPLOAD_LIFETIME = 600_000  # milliseconds for which a command may refer to an upload


class Translator:
    def __init__(self, link: Connection, display_name: str | None) -> None:
        self._link = link
        own_names = {link.account, link.account[1:].partition(":")[0], display_name or link.account}
        names = "|".join(map(re.escape, sorted(own_names, key=len, reverse=True)))
        self._address = re.compile(
            rf"(?:@?(?:{names})(?:[:,]?$|[:,]\s)|@(?:{names})\s)\s*", re.IGNORECASE
        )
        self._is_own = LRUCache[str, bool](_REMEMBERED)  # by event id
        self._uploads = LRUCache[str, Json](_REMEMBERED)  # the latest, by room and sender

    async def translate(
        self, room: Room, event: Json, backlog: bool
    ) -> Message | Edit | Deletion | Invocation | None:
        if event["type"] == "m.room.redaction":
            target = text_field(event, "content", "redacts") or text_field(event, "redacts")
            return Deletion(room.place, [target]) if target else None
        if event["type"] != "m.room.message":
            return None
        self._is_own[event["event_id"]] = event["sender"] == self._link.account
        if event["sender"] == self._link.account:
            return None
        await self._link.rooms.partner(room)  # which its place then names
        if edited_event(event):
            return self._edit(room, event)
        if media.attachment_of(self._link, event["content"]):
            self._uploads[f"{room.id} {event['sender']}"] = event
        words = self._words(event)
        if (line := self._command_line(event, words.text)) is not None:
            is_ours = words.addressee in (None, self._link.account)
            runs = is_ours and not backlog and self._link.bot.commands.knows(line)
            return self._invocation(room, event, line, words) if runs else None
        said = speech(event, words.text)
        if not isinstance(said, Record):
            return None
        return Message(
            room.place,
            event["event_id"],
            f"matrix:{event['sender']}",
            said.text,
            said.time,
            said.reply_to,
            addressed=not backlog and await self._is_addressed(room, event, words),
            backlog=backlog,
        )

    def speech(self, event: Json, edit: Json | None) -> Record | Skip:
        """A past message, in the words of its latest edit."""
        text = self._words(edit or event).text
        if self._command_line(event, text) is not None:
            return Skip("commands")
        said = speech(event, text)
        if edit and isinstance(said, Record):
            said.carrier, said.edited_at = edit["event_id"], (time_of(edit) or 0) + 1
        return said

    def _edit(self, room: Room, event: Json) -> Edit | None:
        target = edited_event(event)
        if not (target and isinstance(field(event, "content", "m.new_content"), dict)):
            return None
        author, text = f"matrix:{event['sender']}", self._words(event).text
        if field(event, "content", "m.new_content", "msgtype") not in ("m.text", None):
            text = ""  # it is speech no longer
        return Edit(room.place, target, author, text, event["event_id"])

    def _words(self, event: Json) -> Words:
        """Also without the bot's name where that was typed, and not picked from a list."""
        account = self._link.account
        words = words_of(event, account)
        if address := self._address.match(words.text):
            return words._replace(text=words.text[address.end() :], addressee=account)
        return words._replace(text=words.text.replace(account, "").strip())

    def _command_line(self, event: Json, text: str) -> str | None:
        content = event["content"]
        has_caption = text_field(content, "filename") not in (None, field(content, "body"))
        if field(content, "msgtype") == "m.text" or has_caption:
            for prefix in (self._link.settings.prefix, "/"):
                if text.startswith(prefix) and _COMMAND_NAME(text, len(prefix)):
                    return text[len(prefix) :]
        return None

    def _invocation(self, room: Room, event: Json, line: str, words: Words) -> Invocation:
        link = self._link
        pilled = [pill.user for pill in words.pills]
        # A reply mentions whoever it answers, too, so the links in its text say more.
        named = pilled if pilled or answered_event(event) else _mentioned(event)
        return Invocation(
            room.place,
            f"matrix:{event['sender']}",
            line,
            partial(link.rooms.moderates, event["sender"], room),
            prefix=link.settings.prefix,
            attachment=partial(self._attachment, room, event),
            mentioned=[f"matrix:{user}" for user in named if user != link.account],
            reply_to=answered_event(event),
            time=time_of(event),
        )

    async def _attachment(self, room: Room, event: Json, _typed: str) -> Attachment | None:
        """The file that a command is the caption of, or answers, or that its sender just sent."""
        if answered := answered_event(event):
            holders = [event, await self._fetch(room, answered)]
        else:
            latest = self._uploads.get(f"{room.id} {event['sender']}", event)
            is_recent = event["origin_server_ts"] - latest["origin_server_ts"] < _UPLOAD_LIFETIME
            holders = [event, latest if is_recent else None]
        found = (media.attachment_of(self._link, field(holder, "content")) for holder in holders)
        return next(filter(None, found), None)

    async def _is_addressed(self, room: Room, event: Json, words: Words) -> bool:
        account = self._link.account
        named = [*_mentioned(event), *(pill.user for pill in words.pills), words.addressee]
        body = text_field(event, "content", "body") or ""
        if account in named or (account in body and not body.startswith("> ")):
            return True
        if answered := answered_event(event):
            if answered not in self._is_own:
                sender = field(await self._fetch(room, answered), "sender")
                self._is_own[answered] = sender == account
            if self._is_own[answered]:
                return True
        return bool(await self._link.rooms.partner(room))

    async def _fetch(self, room: Room, event_id: str) -> Json | None:
        with suppress(MatrixError):
            event = await self._link.server.get("rooms", room.id, "event", event_id)
            return (await self._link.encryption.decrypt(room.id, [event]))[0]
        return None


def _mentioned(event: Json) -> list[str]:
    users = field(event, "content", "m.mentions", "user_ids")
    return [user for user in users if isinstance(user, str)] if isinstance(users, list) else []
