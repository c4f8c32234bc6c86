"""Delivers replies: in the room that asked, or in an encrypted direct chat."""

import asyncio
import json
from collections import defaultdict
from contextlib import suppress
from uuid import uuid4

from cachetools import LRUCache

from burble import CannotSpeakError, Markdown, Reply, split_message
from burble.formats.matrix import field, text_field
from burble_adapters.matrix import media
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.rooms import Room

# An encrypted event holds about 48,000 bytes, and an emoji takes 12 of them.
LONGEST_MESSAGE = 3500
_LARGEST_CONTENT = 12 * LONGEST_MESSAGE
KEYCAPS = [*(f"{digit}\ufe0f\u20e3" for digit in range(1, 10)), "🔟"]
_EDIT_FALLBACK = 100
_REMEMBERED = 1000
_NEW_DIRECT_CHAT = {
    "is_direct": True,
    "preset": "private_chat",
    "power_level_content_override": {"invite": 100},
    "initial_state": [
        {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}},
        {"type": "m.room.guest_access", "content": {"guest_access": "forbidden"}},
    ],
}


class Sender:
    def __init__(self, link: Connection) -> None:
        self._link = link
        self._opening: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._hinted = LRUCache[str, bool](_REMEMBERED)  # the commands that have got a hint

    async def answer(self, room: Room, asked: Json | None, reply: Reply) -> str:
        try:
            if reply.private and asked:
                return await self._privately(room, asked, reply)
            return await self._deliver(room, reply, await self._relation(room, asked))
        except MatrixError as error:
            if error.code == "M_FORBIDDEN":
                raise CannotSpeakError(
                    "the bot's power level is too low, or it has left"
                ) from error
            raise

    async def whisper(self, user: str, reply: Reply) -> str:
        try:
            return await self._deliver(await self._direct_chat(user), reply, None, user)
        except MatrixError as error:
            raise CannotSpeakError(f"there is no direct chat with them: {error}") from error

    async def private_room(self, room: Room, user: str) -> Room:
        return room if await self._is_private(room, user) else await self._direct_chat(user)

    async def react(self, room: Room, event_id: str, emoji: str) -> bool:
        """Not encrypted, as in every client, since the homeserver counts reactions."""
        content = {"m.relates_to": {"rel_type": "m.annotation", "event_id": event_id, "key": emoji}}
        try:
            await self._link.server.put(
                "rooms", room.id, "send", "m.reaction", uuid4().hex, body=content
            )
        except MatrixError as error:
            return error.code == "M_DUPLICATE_ANNOTATION"
        return True

    async def _privately(self, room: Room, asked: Json, reply: Reply) -> str:
        user, relation = asked["sender"], await self._relation(room, asked)
        if await self._is_private(room, user):
            return await self._deliver(room, reply, relation, user)
        try:
            chat = await self._direct_chat(user)
        except MatrixError as error:
            if not error.is_refusal:
                raise
            refusal = "That is done, but I cannot open a direct chat with you for the answer."
            return await self._deliver(room, Reply(refusal), relation)
        sent = await self._deliver(chat, reply, None, user)
        if asked["event_id"] not in self._hinted:
            self._hinted[asked["event_id"]] = True
            hint = "My answer is in a direct chat."
            if not await self._link.rooms.has_joined(chat, user):
                hint += " Accept the invitation to read it."
            with suppress(MatrixError):  # the answer has arrived all the same
                await self._deliver(room, Reply(hint), relation)
        return sent

    async def _is_private(self, room: Room, user: str) -> bool:
        rooms = self._link.rooms
        if not await rooms.is_encrypted(room) or len(await rooms.members(room)) > 2:
            return False
        return (await rooms.members(room, fresh=True)).keys() == {user, self._link.account}

    async def _direct_chat(self, user: str) -> Room:
        link, key = self._link, f"matrix chat {self._link.account} {user}"
        async with self._opening[user]:
            known = link.rooms.get(await link.bot.recall(key))
            if known is not None and await self._is_private(known, user):
                return known
            created = await link.server.post(
                "createRoom", body=_NEW_DIRECT_CHAT | {"invite": [user]}
            )
            await link.rooms.mark_direct(created["room_id"], user)
            await link.bot.memorise(key, created["room_id"])
            return link.rooms.enter(created["room_id"])

    async def _relation(self, room: Room, asked: Json | None) -> Json | None:
        if asked is None or asked["type"] != "m.room.message":
            return None
        to_asker = {"m.in_reply_to": {"event_id": asked["event_id"]}}
        relation = field(asked, "content", "m.relates_to")
        root = text_field(relation, "event_id")
        if root and relation.get("rel_type") == "m.thread":
            return {"rel_type": "m.thread", "event_id": root, "is_falling_back": True, **to_asker}
        return None if await self._link.rooms.partner(room) else to_asker

    async def _deliver(
        self, room: Room, reply: Reply, relation: Json | None, only_for: str | None = None
    ) -> str:
        encrypted = await self._link.rooms.is_encrypted(room)
        pinged = (reply.ping or "").removeprefix("matrix:")
        contents = _contents(await self._text_of(room, reply, pinged))
        for file in filter(None, (reply.file, reply.picture)):
            contents.append(await media.upload(self._link, file, encrypted))
        for content in contents:
            content["m.mentions"] = {}
        if pinged:
            contents[0]["m.mentions"] = {"user_ids": [pinged]}
        if reply.replaces:
            contents[0] = _as_edit(contents[0], reply.replaces)
        related = {"m.relates_to": relation} if relation else {}
        ids = [await self._send(room, related | content, only_for) for content in contents]
        # A press in a direct chat would not be traced to the room that asked.
        for keycap in () if reply.replaces or only_for else KEYCAPS[: len(reply.buttons)]:
            await self.react(room, ids[0], keycap)
        return reply.replaces or ids[0]

    async def _text_of(self, room: Room, reply: Reply, pinged: str) -> str:
        text, prefix = reply.text, self._link.settings.prefix
        if pinged:
            name = await self._link.rooms.name_of(room, pinged)
            text = Markdown("[{}](https://matrix.to/#/{}): {}", name or pinged, pinged, text)
        if reply.confirmation:
            return Markdown("{} Answer `{}confirm` (1) or `{}cancel` (2).", text, prefix, prefix)
        return Markdown.lines([text, *reply.choices(prefix)]) if reply.buttons else text

    async def _send(self, room: Room, content: Json, only_for: str | None) -> str:
        link, kind = self._link, "m.room.message"
        if only_for and not await self._is_private(room, only_for):
            raise CannotSpeakError("somebody else has entered a direct chat")
        if room.encrypted:
            members = await link.rooms.members(room)
            readers = [only_for] if only_for else [u for u, how in members.items() if how == "join"]
            content = await link.encryption.encrypt(room, readers, content, bool(only_for))
            kind = "m.room.encrypted"
        answer = await link.server.put("rooms", room.id, "send", kind, uuid4().hex, body=content)
        return str(answer["event_id"])


def _contents(text: str) -> list[Json]:
    """Formatted, if that fits into one event even when an edit carries it."""
    if isinstance(text, Markdown):
        html = text.html()
        formatted = {"body": str(text), "format": "org.matrix.custom.html", "formatted_body": html}
        if len(json.dumps(formatted)) <= _LARGEST_CONTENT:
            return [{"msgtype": "m.notice", **formatted}]
    return [
        {"msgtype": "m.notice", "body": piece} for piece in split_message(text, LONGEST_MESSAGE)
    ]


def _as_edit(content: Json, original: str) -> Json:
    return {
        "msgtype": content["msgtype"],
        "m.mentions": {},
        "body": f"* {content['body'][:_EDIT_FALLBACK]}",
        "m.new_content": content,
        "m.relates_to": {"rel_type": "m.replace", "event_id": original},
    }
