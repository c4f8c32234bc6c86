"""Carries the Olm machine's messages to and from the homeserver, off the event loop."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, Self, TypeVar
from uuid import uuid4

from burble import ConfigError, matrix_events
from burble_adapters.matrix.homeserver import Homeserver, Json, MatrixError
from burble_adapters.matrix.login import Login
from burble_adapters.matrix.machine import Machine

# One thread for the whole process, since nio's stores share global state.
_THREAD = ThreadPoolExecutor(1, "matrix-encryption")
_USERS_AT_ONCE = 250
T = TypeVar("T")


class Encryption:
    def __init__(self, server: Homeserver, login: Login, machine: Machine) -> None:
        self._server, self._login, self._machine = server, login, machine
        self._sealing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._asking = asyncio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(cls, server: Homeserver, login: Login) -> AsyncIterator[Self]:
        machine = await _run(Machine, login)
        try:
            yield cls(server, login, machine)
        finally:
            await _run(machine.close)

    async def is_published(self) -> bool:
        """Whether the homeserver has this device's keys. Raises if it has others for it."""
        user, device = self._login.user, self._login.device
        answer = await self._server.post("keys", "query", body={"device_keys": {user: [device]}})
        key = matrix_events.field(answer, "device_keys", user, device, "keys", f"ed25519:{device}")
        if key and key != self._machine.fingerprint:
            raise ConfigError(
                "This Matrix device has encryption keys that are not in the data folder: "
                "use a token of a fresh login, or a password instead."
            )
        return bool(key)

    async def publish(self) -> None:
        if not await self.is_published():
            self._machine.publish_again()
        await self._upload_keys()

    async def take_in(self, sync: Json) -> None:
        await _run(self._machine.take_in, sync)
        await self._upload_keys()
        await self._open_channels(await _run(self._machine.broken_channels))
        for kind, messages in await _run(self._machine.repairs):
            await self._server.put("sendToDevice", kind, uuid4().hex, body=messages)

    async def decrypt(self, room: str, events: Sequence[Json]) -> list[Json]:
        if not any(event.get("type") == "m.room.encrypted" for event in events):
            return list(events)
        return await _run(self._machine.decrypt, room, events)

    async def encrypt(
        self, room: str, members: Collection[str], content: Json, fresh: bool
    ) -> Json:
        """`fresh` asks for the members' devices again, even if no change was announced."""
        machine = self._machine
        async with self._sealing[room]:
            if fresh:
                await _run(machine.forget_devices, members)
            await self._learn_devices(members)
            if (unreached := await _run(machine.prepare_room_key, room, members)) is not None:
                await self._open_channels(unreached)
                for messages in await _run(machine.room_key_messages, room, members):
                    await self._server.put(
                        "sendToDevice", "m.room.encrypted", uuid4().hex, body=messages
                    )
            return await _run(machine.encrypt, room, content)

    async def _upload_keys(self) -> None:
        if not (keys := await _run(self._machine.keys_to_upload)):
            return
        try:
            counts = (await self._server.post("keys", "upload", body=keys))["one_time_key_counts"]
        except MatrixError as error:
            # A restored store repeats key ids. Moving past them lets the next upload succeed.
            if error.status != HTTPStatus.BAD_REQUEST:
                raise
            counts = {}
        await _run(self._machine.uploaded, counts.get("signed_curve25519", 0))

    async def _learn_devices(self, members: Collection[str]) -> None:
        async with self._asking:
            unknown = await _run(self._machine.unknown_among, members)
            try:
                while unknown:
                    wanted: Json = {user: [] for user in unknown[:_USERS_AT_ONCE]}
                    answer = await self._server.post("keys", "query", body={"device_keys": wanted})
                    await _run(self._machine.learn_devices, answer.get("device_keys", {}))
                    del unknown[:_USERS_AT_ONCE]
            finally:
                await _run(self._machine.forget_devices, unknown)

    async def _open_channels(self, devices: dict[str, list[str]]) -> None:
        users = list(devices)
        for start in range(0, len(users), _USERS_AT_ONCE):
            some = users[start : start + _USERS_AT_ONCE]
            wanted = {user: dict.fromkeys(devices[user], "signed_curve25519") for user in some}
            answer = await self._server.post("keys", "claim", body={"one_time_keys": wanted})
            await _run(self._machine.open_channels, answer.get("one_time_keys", {}))


async def _run(work: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)
