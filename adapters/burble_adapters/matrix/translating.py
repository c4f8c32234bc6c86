"""A room's events, once decrypted, in Burble's terms."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unicodedata import east_asian_width

from cachetools import LRUCache

from burble import (
    Attachment,
    Deletion,
    Edit,
    Event,
    Invocation,
    Join,
    Leave,
    Message,
    Reaction,
    Record,
    Skip,
)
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
from burble_adapters.matrix.rooms import Room, localpart
from burble_adapters.matrix.sending import KEYCAPS

_COMMAND_NAME = re.compile(r"[a-zA-Z][\w-]*+(?:\s|$)|\d\d?$").match
_REMEMBERED = 10_000
_UPLOAD_LIFETIME = 600_000  # milliseconds for which a command may refer to an upload


class Translator:
    def __init__(self, link: Connection, display_name: str | None) -> None:
        self._link = link
        own_names = {link.account, localpart(link.account), display_name or link.account}
        names = "|".join(map(re.escape, sorted(own_names, key=len, reverse=True)))
        self._address = re.compile(
            rf"(?:@?(?:{names})(?:[:,]?$|[:,]\s)|@(?:{names})\s)\s*", re.IGNORECASE
        )
        self._is_own = LRUCache[str, bool](_REMEMBERED)  # by event id
        self._uploads = LRUCache[str, Json](_REMEMBERED)  # the latest, by room and sender
        # A redaction does not say which reaction it takes back.
        self._reactions = LRUCache[str, Reaction](_REMEMBERED)

    async def translate(self, room: Room, event: Json, backlog: bool) -> list[Event]:
        if event["type"] == "m.room.message":
            translated = await self._message(room, event, backlog)
            return [translated] if translated else []
        if event["type"] == "m.room.redaction":
            target = text_field(event, "content", "redacts") or text_field(event, "redacts") or ""
            if reaction := self._reactions.pop(target, None):
                return [replace(reaction, added=False, backlog=backlog, raw=event)]
            return [Deletion(room.place, [target], backlog, event)] if target else []
        if backlog or event.get("state_key", event["sender"]) == self._link.account:
            return []
        if event["type"] == "m.reaction":
            return self._reaction(room, event)
        return _movement(room, event) if event["type"] == "m.room.member" else []

    async def fetch_message(self, room: Room, event_id: str) -> Message | None:
        """In the words of its latest edit."""
        event = await self._fetch(room, event_id)
        if not event or event["type"] != "m.room.message" or event["sender"] == self._link.account:
            return None
        edit = field(event, "unsigned", "m.relations", "m.replace")
        [latest] = await self._link.encryption.decrypt(room.id, [edit or event])
        return self._as_message(room, event, self._words(latest).text)

    def _reaction(self, room: Room, event: Json) -> list[Event]:
        relation, user = field(event, "content", "m.relates_to"), f"matrix:{event['sender']}"
        target, emoji = text_field(relation, "event_id"), text_field(relation, "key")
        if not (target and emoji) or field(relation, "rel_type") != "m.annotation":
            return []
        # Some clients add a variation selector to an emoji that needs none.
        if len(emoji) == 2 and east_asian_width(emoji[0]) == "W":
            emoji = emoji.removesuffix("\ufe0f")
        reaction = self._reactions[event["event_id"]] = Reaction(
            room.place, user, target, emoji, raw=event
        )
        if emoji not in KEYCAPS:
            return [reaction]
        press = self._invocation(room, event, str(KEYCAPS.index(emoji) + 1), self._words(event))
        return [reaction, replace(press, reply_to=target)]

    async def _message(self, room: Room, event: Json, backlog: bool) -> Event | None:
        self._is_own[event["event_id"]] = event["sender"] == self._link.account
        if event["sender"] == self._link.account:
            return None
        await self._link.rooms.partner(room)  # which its place then names
        if edited_event(event):
            return self._edit(room, event, backlog)
        if media.attachment_of(self._link, event["content"]):
            self._uploads[f"{room.id} {event['sender']}"] = event
        words = self._words(event)
        if (line := self._command_line(event, words.text)) is not None:
            is_ours = words.addressee in (None, self._link.account)
            commands = self._link.bot.commands
            found = commands.find(line)
            runs = is_ours and (found and found[0].late if backlog else commands.knows(line))
            return self._invocation(room, event, line, words) if runs else None
        if message := self._as_message(room, event, words.text):
            message.backlog = backlog
            message.addressed = not backlog and await self._is_addressed(room, event, words)
        return message

    def _as_message(self, room: Room, event: Json, text: str) -> Message | None:
        content = event["content"]
        kind, attachment = field(content, "msgtype"), media.attachment_of(self._link, content)
        if kind not in ("m.text", "m.emote") and not attachment:
            return None
        return Message(
            room.place,
            event["event_id"],
            f"matrix:{event['sender']}",
            "" if attachment and not _has_caption(content) else text,
            time_of(event),
            answered_event(event),
            attachments=[attachment] if attachment else [],
            is_action=kind == "m.emote",
            raw=event,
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

    def _edit(self, room: Room, event: Json, backlog: bool) -> Edit | None:
        target = edited_event(event)
        if not (target and isinstance(field(event, "content", "m.new_content"), dict)):
            return None
        author, text = f"matrix:{event['sender']}", self._words(event).text
        if field(event, "content", "m.new_content", "msgtype") not in ("m.text", None):
            text = ""  # it is speech no longer
        return Edit(room.place, target, author, text, event["event_id"], backlog, event)

    def _words(self, event: Json) -> Words:
        """Also without the bot's name where that was typed, and not picked from a list."""
        account = self._link.account
        words = words_of(event, account)
        if address := self._address.match(words.text):
            return words._replace(text=words.text[address.end() :], addressee=account)
        return words._replace(text=words.text.replace(account, "").strip())

    def _command_line(self, event: Json, text: str) -> str | None:
        content = event["content"]
        if field(content, "msgtype") == "m.text" or _has_caption(content):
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
            raw=event,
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


def _has_caption(content: Json) -> bool:
    return text_field(content, "filename") not in (None, field(content, "body"))


def _movement(room: Room, event: Json) -> list[Event]:
    """A change of name is a member event too."""
    is_in = field(event, "content", "membership") == "join"
    was_in = field(event, "unsigned", "prev_content", "membership") == "join"
    if is_in == was_in or "state_key" not in event:
        return []
    kind = Join if is_in else Leave
    return [kind(room.place, f"matrix:{event['state_key']}", raw=event)]


def _mentioned(event: Json) -> list[str]:
    users = field(event, "content", "m.mentions", "user_ids")
    return [user for user in users if isinstance(user, str)] if isinstance(users, list) else []
