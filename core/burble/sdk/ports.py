"""The parts of the runtime that plugins' calls lead to."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from burble.sdk.commands import Commands
from burble.types.reply import Reply, Respond
from burble.types.room import Room

if TYPE_CHECKING:
    from aiohttp import ClientSession


class Outbox(Protocol):
    mute_rooms: set[str]

    async def send(
        self, room: Room, respond: Respond, reply: Reply, plugin: str, user: str, pressed: str
    ) -> str | None: ...
    async def withdraw_buttons(self, room: Room, message_id: str, /) -> None: ...
    async def notify(self, room: str, text: str) -> None: ...
    async def announce(self, room: Room) -> str | None: ...


class Registry(Protocol):
    commands: Commands
    broken: dict[str, str]

    def switches(self) -> dict[str, bool]: ...
    def job_names(self, plugin: str) -> Collection[str]: ...
    def learns(self, room: Room) -> bool: ...
    async def data_of(self, user: str) -> list[dict[str, Any]]: ...


class Backfill(Protocol):
    """Reads rooms' histories."""

    async def read(
        self,
        room: str,
        rooms: Sequence[str],
        user: str | None,
        progress: Callable[[str], Awaitable[None]],
    ) -> str: ...
    def cancel(self, room: str) -> bool: ...


class Web(Protocol):
    @property
    def client(self) -> "ClientSession": ...
