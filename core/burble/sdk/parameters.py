"""A command's parameter as its annotation declares it, and the values that it takes."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from burble.errors import UserError
from burble.types.file import File
from burble.types.room import Room

User = NewType("User", str)  # a parameter that names a person
KINDS = (str, int, float, bool, timedelta, User, Room, File)
_UNITS = {"w": "weeks", "d": "days", "h": "hours", "m": "minutes", "s": "seconds"}
_AMOUNT = re.compile(
    r"(\d{1,7}(?:\.\d+)?) ?"
    r"(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
)
_ITEM = re.compile(r'"([^"]*)"|(\S+)')
_ITEM_BETWEEN_COMMAS = re.compile(r'\s*(?:"([^"]*)"|([^,]+))')


@dataclass(frozen=True)
class Suggest:
    """Annotates a parameter with suggestions, which may depend on the other arguments."""

    values: Callable[[Mapping[str, Any]], Sequence[str]]


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    kind: Any  # one of KINDS
    choices: tuple[Any, ...]
    default: Any
    suggest: Suggest | None
    by_name: bool  # keyword-only, and so typed as name=value
    is_list: bool

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def suggestions(self, others: Mapping[str, Any]) -> Sequence[str]:
        return self.suggest.values(others) if self.suggest else [str(c) for c in self.choices]

    def items(self, text: str) -> list[str]:
        """Of a list: between commas if there are any, and otherwise between spaces."""
        has_commas = "," in re.sub('"[^"]*"', "", text)
        found = (_ITEM_BETWEEN_COMMAS if has_commas else _ITEM).findall(text)
        return [item for quoted, bare in found if (item := (quoted or bare).strip())]

    def convert(self, value: object) -> Any:
        if self.kind is timedelta:
            return _duration(self.name, str(value))
        if self.choices:
            for choice in self.choices:
                if str(choice).lower() == str(value).lower():
                    return choice
            raise UserError(f"{self.name} must be one of: {', '.join(map(str, self.choices))}.")
        if self.kind not in (int, float, bool):
            return value
        try:
            return TypeAdapter(self.kind, config={"allow_inf_nan": False}).validate_python(value)
        except ValidationError:
            wanted = {int: "a whole number", float: "a number", bool: "yes or no"}[self.kind]
            raise UserError(f"{self.name} must be {wanted}.") from None

    def __str__(self) -> str:
        short = self.choices and len(self.choices) <= 3
        shown = "|".join(map(str, self.choices)) if short else self.name
        return f"<{shown}>" if self.required else f"[{shown}]"


def read_parameter(declared: inspect.Parameter, hint: Any) -> Parameter:
    notes: list[Any] = []
    while get_origin(hint) in (Annotated, Union, UnionType):
        inner = [argument for argument in get_args(hint) if argument is not NoneType]
        if get_origin(hint) is not Annotated and len(inner) > 1:
            break
        hint, notes = inner[0], notes + inner[1:]
    if is_list := get_origin(hint) is list:
        [hint] = get_args(hint)
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    return Parameter(
        declared.name,
        next((note for note in notes if isinstance(note, str)), declared.name),
        type(choices[0]) if choices else hint,
        choices,
        declared.default,
        next((note for note in notes if isinstance(note, Suggest)), None),
        declared.kind is declared.KEYWORD_ONLY,
        is_list,
    )


def _duration(name: str, text: str) -> timedelta:
    amounts = _AMOUNT.findall(text := text.strip().lower())
    if not amounts or len(amounts) > len(_UNITS) or _AMOUNT.sub("", text):
        raise UserError(f"{name} must be a time such as 90s, 10m or 1h30m.")
    return sum((timedelta(**{_UNITS[unit[0]]: float(n)}) for n, unit in amounts), timedelta())
