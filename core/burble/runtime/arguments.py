"""Gathers a command's arguments, whether they were typed or given as options."""

import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.errors import UserError
from burble.sdk.adapter import Platforms
from burble.sdk.commands import SCOPE, Command
from burble.sdk.parameters import Parameter, User
from burble.storage import messages
from burble.text.printing import printable
from burble.types.events import Invocation
from burble.types.file import Attachment, File
from burble.types.room import Room, platform_of

_FULL_ID = re.compile(r"[a-z]+:\S+").fullmatch
_STRAY_SCOPE = re.compile(r"(?i)\bscope ?[=:] ?server\b").search
_MOST_ITEMS = 100  # of a list


def given_arguments(invocation: Invocation, command: Command, typed: str) -> Mapping[str, Any]:
    return command.split(printable(typed)) if invocation.options is None else invocation.options


@dataclass
class Arguments:
    """`files` closes the attachments that are downloaded."""

    invocation: Invocation
    brain: Brain
    scope: Brain
    directory: Directory
    platforms: Platforms
    files: AsyncExitStack

    async def of(self, command: Command, typed: str) -> dict[str, Any]:
        options, arguments = self.invocation.options, {}
        given = given_arguments(self.invocation, command, typed)
        texts = (value for value in given.values() if isinstance(value, str))
        if SCOPE in command.parameters and any(map(_STRAY_SCOPE, texts)):
            how = "scope=server" if options is None else "an option of its own"
            raise UserError(f"Give the scope as {how}. Nothing has changed.")
        for parameter in command.parameters:
            value = given.get(parameter.name)
            if options is None and parameter.kind is File:
                value = await self.invocation.attachment(value or "")
            elif parameter.is_list and value is not None:
                value = parameter.items(value) or None
            if value is not None:
                arguments[parameter.name] = await self._value(parameter, value)
            elif parameter.required:
                missing = (
                    "Attach a file" if parameter.kind is File else f"Give the {parameter.name}"
                )
                raise UserError(f"{missing}: {command.usage(self.invocation.prefix)}")
        if SCOPE in command.parameters:  # which the context stands for
            arguments.pop(SCOPE.name, None)
        return arguments

    async def _value(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(value, list):
            if len(value) > _MOST_ITEMS:
                raise UserError(f"{parameter.name} takes at most {_MOST_ITEMS} items.")
            return [await self._value(parameter, item) for item in value]
        if isinstance(value, Attachment):
            return await self.files.enter_async_context(
                value.download(self.brain.quota.upload_bytes)
            )
        if parameter.kind is User:
            return await self._user(value, is_only_one=not parameter.is_list)
        return await self._room(value) if parameter.kind is Room else parameter.convert(value)

    async def _user(self, word: str, is_only_one: bool) -> str:
        room, mentioned = self.brain.room, self.invocation.mentioned
        adapter = self.platforms.adapter(room.name)
        if typed_out := adapter.user_id(word):
            return typed_out
        if _FULL_ID(word) and (adapter.is_local or platform_of(word) in self.platforms.adapters):
            return word
        if len(mentioned) == 1 and is_only_one:  # a mention shows only a display name
            return mentioned[0]
        found = await adapter.users_called(room.name, word.removeprefix("@"))
        found = found.intersection(mentioned) or found
        if await self.invocation.is_moderator():  # since it tells whose messages are stored
            authors = await self._authors_called(word, f"{adapter.name}:{word.lower()}")
            found = {word} if word in authors else found | authors  # which is an id
        if len(found) > 1:
            raise UserError(
                f"That could be {' or '.join(sorted(found)[:5])}. Use a mention or the id."
            )
        if not found:
            raise UserError("I know nobody of that name here. Use a mention or their id.")
        return found.pop()

    async def _authors_called(self, *names: str) -> set[str]:
        here = self.brain.room
        rooms = [r for r in await self.scope.rooms() if r.id == here.id or r.place.is_open]
        async with self.directory.database.read() as connection:
            return await messages.authors_called(connection, [room.id for room in rooms], names)

    async def _room(self, word: str) -> Room:
        adapter = self.platforms.adapter(self.brain.room.name)
        if not (name := await adapter.find_room(word, self.invocation.user)):
            raise UserError("I know no such room that we are both in.")
        return (await self.directory.brain(name)).room
