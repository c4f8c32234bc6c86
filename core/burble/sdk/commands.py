"""A command as its function declares it, and arguments as people type them."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, get_type_hints

from burble.errors import UserError
from burble.sdk.parameters import KINDS, Parameter, read_parameter
from burble.types.file import File
from burble.types.reply import MOST_BUTTONS

VERDICTS = {"confirm": True, "yes": True, "cancel": False, "no": False}  # answers to a Confirm
PRESSES = {str(number + 1): number for number in range(MOST_BUTTONS)}  # each with its button
_NAME = re.compile(r"[a-z0-9_-]{1,32}").fullmatch
# Discord's limits, which every platform then shares.
_LONGEST_DESCRIPTION = 100
_MOST_OPTIONS = 25
_LONGEST_COMMAND = 8000
_FIRST_WORD = re.compile(r'\s*(?:"([^"]*)"|(\S*))\s*').match


class Role(Enum):
    ANYONE = "anyone"
    MODERATOR = "moderator"
    MANAGER = "manager"  # of the room's server
    OPERATOR = "operator"


SCOPE = Parameter(
    "scope", "This room, or its whole server", str, ("room", "server"), "room", None, True, False
)


@dataclass(frozen=True)
class Command:
    name: str  # one word, or up to three for a subcommand
    description: str
    parameters: tuple[Parameter, ...]
    run: Callable[..., Awaitable[Any]]
    plugin: str = ""  # set when its plugin is loaded
    role: Role = Role.ANYONE
    private: bool = False  # only the person who asked may see the answer
    quiet: bool = False  # the same, but only where that costs nothing
    slow: bool = False  # exempt from the time limit on handlers
    late: bool = False  # it runs even if it was sent while the bot was away
    cooldown: float = 0  # seconds, for one person in one room

    def for_scope(self, given: Mapping[str, Any]) -> "Command":
        """For a whole server, it takes a manager."""
        if SCOPE in self.parameters and SCOPE.convert(given.get("scope") or "room") == "server":
            return replace(self, role=Role.MANAGER)
        return self

    def usage(self, prefix: str) -> str:
        named = (f"[{p.name}=…]" for p in self.parameters if p not in self._positional)
        return " ".join([prefix + self.name, *map(str, self._positional), *named])

    @property
    def takes_file(self) -> bool:
        return any(parameter.kind is File for parameter in self.parameters)

    @property
    def _positional(self) -> list[Parameter]:
        """Beside a file, options go by name, so that a path may hold spaces."""
        in_order = [p for p in self.parameters if p.required or not p.by_name]
        return [p for p in in_order if p.required or p.kind is File or not self.takes_file]

    def split(self, text: str) -> dict[str, str]:
        """Typed arguments by name: in order, or as name=value where they are optional.

        The last takes the rest of the line. Others may be put in double quotes.
        """
        arguments, rest = {}, text.strip()
        takes_one = self._positional[:1] == [*self.parameters]
        for parameter in self.parameters:
            named = re.search(rf'(?i)(?<!\S){parameter.name}=(?:"([^"]*)"|(\S+))', rest)
            if named and not parameter.required and (parameter.choices or not takes_one):
                arguments[parameter.name] = named[1] or named[2] or ""
                rest = (rest[: named.start()] + rest[named.end() :]).strip()
        unnamed = [parameter for parameter in self._positional if parameter.name not in arguments]
        for parameter in unnamed:
            if rest and (word := _FIRST_WORD(rest)):
                takes_rest = parameter is unnamed[-1] and (
                    word.end() < len(rest) or parameter.is_list
                )
                arguments[parameter.name] = rest if takes_rest else word[1] or word[2] or ""
                rest = "" if takes_rest else rest[word.end() :]
        if rest:
            raise UserError("That command takes nothing more after its name.")
        return arguments


def declare(
    run: Callable[..., Awaitable[Any]], name: str, scoped: bool = False, **how: Any
) -> Command:
    """Read a command from its function. Raises TypeError for one that a platform would refuse."""
    hints = get_type_hints(run, include_extras=True)
    _, *declared = inspect.signature(run).parameters.values()
    description = (inspect.getdoc(run) or "").partition("\n")[0]
    parameters = tuple(read_parameter(each, hints.get(each.name)) for each in declared)
    parameters += (SCOPE,) if scoped else ()
    names = [*name.split(" "), *(p.name for p in parameters)]
    descriptions = [description, *(p.description for p in parameters)]
    choices = [str(choice) for p in parameters for choice in p.choices]
    faults = {
        "must be an async function": not inspect.iscoroutinefunction(run),
        "needs names of 1 to 32 lowercase letters, digits, - or _": not all(map(_NAME, names)),
        "can have a scope only for moderators": scoped and how.get("role") is not Role.MODERATOR,
        "is nested more than three words deep": name.count(" ") > 2,
        "needs a docstring, and descriptions of at most 100 characters": not all(
            0 < len(text) <= _LONGEST_DESCRIPTION for text in descriptions + choices
        ),
        "has more than 25 parameters or choices": any(
            len(options) > _MOST_OPTIONS
            for options in (parameters, *(p.choices for p in parameters))
        ),
        "has more than 8000 characters of names and descriptions": (
            sum(map(len, names + descriptions + choices * 2)) > _LONGEST_COMMAND
        ),
        "takes only str, int, float, bool, timedelta, Literal, User, Room, lists or File": any(
            p.kind not in KINDS or (p.is_list and p.kind is File) for p in parameters
        ),
    }
    for fault, found in faults.items():
        if found:
            raise TypeError(f"The command {name!r} {fault}.")
    return Command(name, description, parameters, run, **how)


class Commands(dict[str, Command]):
    """Every command by its full name."""

    def add(self, commands: Sequence[Command]) -> None:
        """Add all of these, or raise TypeError and add none."""
        names = [*self, *VERDICTS]
        for new in commands:
            if any(
                f"{a} ".startswith(f"{b} ")
                for n in names
                for a, b in ((n, new.name), (new.name, n))
            ):
                raise TypeError(f"The command {new.name!r} clashes with another.")
            names.append(new.name)
        for parent in {name.rpartition(" ")[0] for name in names}:
            if len(_next_words(names, parent)) > (_MOST_OPTIONS if parent else 100):
                raise TypeError(f"There are too many commands under {parent or '/'!r}.")
        self.update((command.name, command) for command in commands)

    def find(self, line: str) -> tuple[Command, str] | None:
        """The command that a line starts with, and the text after its name."""
        for depth in (1, 2, 3):
            words = line.split(maxsplit=depth)
            if command := self.get(" ".join(words[:depth]).lower()):
                return command, "".join(words[depth:])
        return None

    def under(self, name: str) -> list[Command]:
        """The command with this name, or the subcommands of this group."""
        return [c for c in self.values() if f"{c.name} ".startswith(f"{name.lower()} ")]

    def knows(self, line: str) -> bool:
        """Whether a line is meant for this bot, rather than for another with the same prefix."""
        first = "".join(line.split()[:1]).lower()
        return first in VERDICTS or first in PRESSES or bool(self.under(first))

    def next_words(self, parent: str) -> list[str]:
        return _next_words(list(self), parent)


def _next_words(names: list[str], parent: str) -> list[str]:
    start = f"{parent} ".lstrip()
    below = (name.removeprefix(start) for name in names if name.startswith(start))
    return list(dict.fromkeys(name.partition(" ")[0] for name in below))
