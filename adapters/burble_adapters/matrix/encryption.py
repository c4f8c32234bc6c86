"""Carries the Olm machine's messages to and from the homeserver, off the event loop."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, Self, TypeVar
from uuid import uuid4

from burble import ConfigError
from burble.formats.matrix import field
from burble_adapters.matrix.homeserver import Homeserver, Json, MatrixError
from burble_adapters.matrix.login import Login
from burble_adapters.matrix.machine import Devices, Machine
from burble_adapters.matrix.retries import Retries
from burble_adapters.matrix.rooms import Room

# One thread for the whole process, since nio's stores share global state.
_THREAD = ThreadPoolExecutor(1, "matrix-encryption")
_AT_ONCE = 250  # users or devices
log = logging.getLogger(__name__)
T = TypeVar("T")


class Encryption:
    def __init__(self, server: Homeserver, login: Login, machine: Machine) -> None:
        self._server, self._login, self._machine = server, login, machine
        self._sealing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._asking = asyncio.Lock()
        self._queries, self._claims = Retries[str](), Retries[tuple[str, str]]()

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
        key = field(answer, "device_keys", user, device, "keys", f"ed25519:{device}")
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
        if fallback_key := await _run(self._machine.fallback_key_to_upload):
            await self._server.post("keys", "upload", body=fallback_key)
            await _run(self._machine.fallback_key_uploaded)
        await self._open_channels(await _run(self._machine.broken_channels))
        for kind, messages in await _run(self._machine.repairs):
            await self._server.put("sendToDevice", kind, uuid4().hex, body=messages)

    async def decrypt(self, room: str, events: Sequence[Json]) -> list[Json]:
        if not any(event.get("type") == "m.room.encrypted" for event in events):
            return list(events)
        return await _run(self._machine.decrypt, room, events)

    async def encrypt(
        self, room: Room, members: Collection[str], content: Json, fresh: bool
    ) -> Json:
        """`fresh` asks for the members' devices again, even if no change was announced."""
        machine = self._machine
        async with self._sealing[room.id]:
            if fresh:
                await _run(machine.forget_devices, members)
            await self._learn_devices(members)
            if lacking := await _run(machine.devices_without_key, room.id, members, room.rotation):
                await self._share_room_key(room.id, lacking)
            return await _run(machine.encrypt, room.id, content)

    async def _share_room_key(self, room: str, devices: Devices) -> None:
        """A device that cannot be reached now is tried again with a later message."""
        machine = self._machine
        asked = set(self._claims.due(await _run(machine.without_channel, devices)))
        await self._open_channels(asked)
        unreached = await _run(machine.without_channel, devices)
        if newly_failed := self._claims.note(asked, asked & unreached):
            log.warning("No key exchange yet with %d devices in %s", newly_failed, room)
        users = {user for user, _ in devices - unreached}
        for served, messages in await _run(machine.room_key_messages, room, users):
            await self._server.put("sendToDevice", "m.room.encrypted", uuid4().hex, body=messages)
            await _run(machine.delivered, room, served)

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
            unknown = set(await _run(self._machine.unknown_among, members))
            try:
                for some in _batches(self._queries.due(unknown)):
                    unknown -= await self._query(some)
            finally:
                await _run(self._machine.forget_devices, unknown)

    async def _query(self, users: list[str]) -> set[str]:
        """Returns those whose devices are now known."""
        wanted: Json = {user: [] for user in users}
        answer = await self._ask("query", {"device_keys": wanted})
        listed = answer.get("device_keys", {})
        # One person's failure puts their whole server among the failures.
        failed = {
            user
            for user in users
            if not listed.get(user)
            and (not answer or user.partition(":")[2] in answer.get("failures", {}))
        }
        if newly_failed := self._queries.note(users, failed):
            log.warning("The servers of %d members did not list their devices", newly_failed)
        await _run(self._machine.learn_devices, {u: listed[u] for u in listed.keys() - failed})
        return set(users) - failed

    async def _open_channels(self, devices: Devices) -> None:
        for some in _batches(sorted(devices)):
            wanted: defaultdict[str, Json] = defaultdict(dict)
            for user, device in some:
                wanted[user][device] = "signed_curve25519"
            answer = await self._ask("claim", {"one_time_keys": wanted})
            await _run(self._machine.open_channels, answer.get("one_time_keys", {}))

    async def _ask(self, verb: str, body: Json) -> Json:
        """Empty if that fails for now, so that those who can be reached still get the message."""
        try:
            return dict(await self._server.post("keys", verb, body=body))
        except MatrixError as error:
            if error.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            return {}


def _batches(items: list[T]) -> Iterator[list[T]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))


async def _run(work: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)
