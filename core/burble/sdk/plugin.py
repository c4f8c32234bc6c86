"""How a plugin declares what it does. Decorators return the function unchanged."""

import json
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal

from pydantic import BaseModel
from typing_extensions import TypeVar

from burble.errors import UserError
from burble.markov.drafts import Draft
from burble.markov.voice import Style, Voice
from burble.sdk.commands import Command, Role, declare
from burble.sdk.context import Context, Host, NoSettings, S
from burble.types.events import Erased, Message
from burble.types.reply import Reply

if TYPE_CHECKING:
    from aiohttp.web import Application


@dataclass(frozen=True)
class Confirm:
    """Return this from a command to ask first. `action` runs only if the same person agrees."""

    question: str
    action: Callable[[Context[Any]], Awaitable["Answer"]]


@dataclass(frozen=True)
class Request:
    """A call to a route, with the right secret."""

    body: bytes
    headers: Mapping[str, str]
    query: Mapping[str, str]

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise UserError("The body is not JSON.") from None


Answer = str | Reply | Confirm | None
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Answer]])
Observer = Callable[[Context[S], Message], Awaitable[None]]
Responder = Callable[[Context[S], Message], Awaitable[str | Reply | None]]
Hook = Callable[[Host[S]], Awaitable[None]]
ErasureHook = Callable[[Host[S], Erased], Awaitable[None]]
DataHook = Callable[[Host[S], str], Awaitable[Any]]
E = TypeVar("E", default=Any)
EventHandler = Callable[[Context[S], E], Awaitable[str | Reply | None]]
Job = Callable[[Context[S], Any], Awaitable[str | Reply | None]]
Route = Callable[[Host[S], "Request"], Awaitable[Any]]
Pages = Callable[[Host[S]], "Application"]
Compose = TypeVar("Compose", bound=Callable[[Voice], Iterable[Draft | str]])


class Plugin(Generic[S]):
    """`settings` is a pydantic model, filled from [plugins.NAME], and `room_settings` one that
    moderators fill with /set. A room can switch off any plugin that is not `required`. Responders
    of lower `rank` are asked first. Rooms are told that the bot listens only while a plugin that
    `learns` is on. `uses` has platforms ask for the permissions that those take.
    """

    def __init__(
        self,
        settings: type[S] | None = None,
        *,
        room_settings: type[BaseModel] | None = None,
        required: bool = False,
        rank: int = 0,
        learns: bool = False,
        uses: Collection[Literal["reactions", "cards"]] = (),
    ) -> None:
        self.settings_model: type[BaseModel] = settings or NoSettings
        self.room_settings = room_settings
        if room_settings and any(f.is_required() for f in room_settings.model_fields.values()):
            raise TypeError("Each room setting needs a default.")
        self.required = required
        self.rank = rank
        self.learns = learns
        self.uses = uses
        self.handlers: list[tuple[type, EventHandler[S, Any]]] = []
        self.buttons: dict[str, Command] = {}
        self.jobs: dict[str, Job[S]] = {}
        self.routes: dict[str, Route[S]] = {}
        self.application: Pages[S] | None = None
        self.styles: dict[str, Style] = {}
        self.commands: list[Command] = []
        self.observers: list[Observer[S]] = []
        self.responders: list[Responder[S]] = []
        self.start_hooks: list[Hook[S]] = []
        self.stop_hooks: list[Hook[S]] = []
        self.periodic: list[tuple[float, Hook[S]]] = []
        self.erasure_hooks: list[ErasureHook[S]] = []
        self.data_hooks: list[DataHook[S]] = []

    def command(
        self,
        name: str | None = None,
        *,
        role: Role = Role.ANYONE,
        private: bool = False,
        quiet: bool = False,
        slow: bool = False,
        late: bool = False,
        cooldown: float = 0,
        scoped: bool = False,
    ) -> Callable[[Handler], Handler]:
        """Declare a command by its signature and docstring. "forget me" names a subcommand."""

        def record(run: Handler) -> Handler:
            how = {
                "role": role,
                "private": private,
                "quiet": quiet,
                "slow": slow,
                "late": late,
                "cooldown": cooldown,
            }
            self.commands.append(declare(run, name or run.__name__, scoped, **how))
            return run

        return record

    def on(self, kind: type[E]) -> Callable[[EventHandler[S, E]], EventHandler[S, E]]:
        """Handle each live event of a type. What it returns is said."""

        def record(run: EventHandler[S, E]) -> EventHandler[S, E]:
            self.handlers.append((kind, run))
            return run

        return record

    def button(self, run: Handler) -> Handler:
        """Declare what a `Button` may call. It answers as a command does."""
        self.buttons[run.__name__] = Command(run.__name__, "", (), run)
        return run

    def job(self, run: Job[S]) -> Job[S]:
        """Declare what `ctx.jobs()` may call with its data. What it returns is said."""
        self.jobs[run.__name__] = run
        return run

    def route(self, path: str) -> Callable[[Route[S]], Route[S]]:
        """Take POST requests at /hooks/PLUGIN/PATH. What it returns is sent back as JSON."""
        if not re.fullmatch(r"[\w/-]+", path.strip("/"), re.ASCII):
            raise TypeError(f"The route {path!r} needs letters, digits, -, _ or /.")

        def record(run: Route[S]) -> Route[S]:
            self.routes[path.strip("/")] = run
            return run

        return record

    def pages(self, make: Pages[S]) -> Pages[S]:
        """Serve an aiohttp application at /PLUGIN/, to the operator alone."""
        self.application = make
        return make

    def style(self, compose: Compose) -> Compose:
        """Declare a reply style, named as its function. For more options, add to `styles`."""
        self.styles[compose.__name__.lower()] = Style(compose)
        return compose

    def observer(self, run: Observer[S]) -> Observer[S]:
        """See every message, before any responder does."""
        self.observers.append(run)
        return run

    def responder(self, run: Responder[S]) -> Responder[S]:
        """Answer a message, or return None to leave it to the next responder."""
        self.responders.append(run)
        return run

    def on_start(self, run: Hook[S]) -> Hook[S]:
        self.start_hooks.append(run)
        return run

    def on_stop(self, run: Hook[S]) -> Hook[S]:
        self.stop_hooks.append(run)
        return run

    def every(self, seconds: float) -> Callable[[Hook[S]], Hook[S]]:
        """Run again and again, with this pause before each run."""
        if seconds <= 0:
            raise TypeError("A periodic task needs a pause above zero.")

        def record(run: Hook[S]) -> Hook[S]:
            self.periodic.append((seconds, run))
            return run

        return record

    def on_erasure(self, run: ErasureHook[S]) -> ErasureHook[S]:
        """Hear what was erased, to clear anything kept outside of the plugin's stores."""
        self.erasure_hooks.append(run)
        return run

    def on_data_request(self, run: DataHook[S]) -> DataHook[S]:
        """Add JSON to a person's export, for anything kept outside of the plugin's stores."""
        self.data_hooks.append(run)
        return run
