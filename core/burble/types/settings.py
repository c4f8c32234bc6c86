"""A room's settings, in the words that people type them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from burble.errors import SettingError

DEFAULT_STYLE = "chat"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_ORDERS = {"word": (2, 5), "character": (6, 12)}  # default, highest


@dataclass(frozen=True)
class QuietHours:
    start: time
    end: time
    zone: ZoneInfo

    def cover(self, timestamp: float) -> bool:
        now = datetime.fromtimestamp(timestamp, self.zone).time()
        if self.start <= self.end:
            return self.start <= now < self.end
        return now >= self.start or now < self.end

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M} {self.zone.key}"


def _lower(value: object) -> str:
    return str(value).strip().lower()


def _percentage(value: object) -> str:
    return _lower(value).removesuffix("%").strip().replace(",", ".")


def _duration(value: object) -> int:
    match = re.fullmatch(r"(\d{1,6}) ?([dhms])|0", _lower(value))
    if not match:
        raise ValueError("not a duration")
    return int(match[1]) * _SECONDS[match[2]] if match[1] else 0


def _retention(value: object) -> int | None:
    return None if _lower(value) == "forever" else _duration(value)


def _quiet_hours(value: object) -> QuietHours | None:
    if _lower(value) == "off":
        return None
    match = re.fullmatch(r"(\d\d?):(\d\d) ?[-–] ?(\d\d?):(\d\d)(?: +(\S+))?", str(value).strip())
    if not match:
        raise ValueError("not a span of hours")
    hour, minute, end_hour, end_minute = map(int, match.groups()[:4])
    try:
        zone = ZoneInfo(match[5] or "UTC")
    except (KeyError, OSError) as error:
        raise ValueError("no such time zone") from error
    return QuietHours(time(hour, minute), time(end_hour, end_minute), zone)


_AnyCase = BeforeValidator(_lower)


class RoomSettings(BaseModel):
    """A field's title says what it means, and its description which values it takes."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    listen: Annotated[bool, _AnyCase] = Field(
        False,
        title="whether I learn from what is said here",
        description="on or off",
        examples=["on", "off"],
    )
    style: Annotated[str, _AnyCase] = Field(
        DEFAULT_STYLE, max_length=32, title="how I make my replies", description="a style's name"
    )
    unit: Annotated[Literal["word", "character"], _AnyCase] = Field(
        "word",
        title="what I string together",
        description="word or character",
        examples=["word", "character"],
    )
    order: int = Field(
        2,
        ge=1,
        title="how much context I follow; more is more fluent, and less new",
        description="1 to 5 for words, 1 to 12 for characters",
        examples=["1", "2", "3", "6"],
    )
    case: Annotated[Literal["exact", "blend", "lower"], _AnyCase] = Field(
        "blend",
        title="whether capitals tell words apart, and appear in replies",
        description="exact, blend or lower",
        examples=["exact", "blend", "lower"],
    )
    weighting: Annotated[Literal["frequency", "equal"], _AnyCase] = Field(
        "frequency",
        title="whether common continuations are likelier than rare ones",
        description="frequency or equal",
        examples=["frequency", "equal"],
    )
    chance: Annotated[float, BeforeValidator(_percentage)] = Field(
        0,
        ge=0,
        le=100,
        title="how often I answer without being addressed",
        description="a percentage from 0 to 100, such as 5 or 5%",
        examples=["0%", "1%", "5%"],
    )
    cooldown: Annotated[int, BeforeValidator(_duration)] = Field(
        30,
        title="the least pause between answers that nobody asked for",
        description="a time such as 30s or 5m",
        examples=["30s", "5m"],
    )
    quiet: Annotated[QuietHours | None, BeforeValidator(_quiet_hours)] = Field(
        None,
        title="when I speak only if addressed",
        description="hours such as 22:00-07:00 Europe/Paris, or off",
        examples=["off", "22:00-07:00 UTC"],
    )
    consent: Annotated[Literal["opt-out", "opt-in"], _AnyCase] = Field(
        "opt-out",
        title="whether people must agree before I learn from them",
        description="opt-out or opt-in",
        examples=["opt-out", "opt-in"],
    )
    retention: Annotated[Annotated[int, Field(gt=0)] | None, BeforeValidator(_retention)] = Field(
        None,
        title="how long I keep messages",
        description="an age such as 90d, or forever",
        examples=["forever", "90d"],
    )

    @classmethod
    def of(cls, chosen: Mapping[str, str]) -> Self:
        """From what was set in all scopes. An order that is too high for the unit is left out."""
        known = {name: value for name, value in chosen.items() if name in cls.model_fields}
        if int(known.get("order", 1)) > _ORDERS[known.get("unit", "word")][1]:
            del known["order"]
        return cls().changed(known)

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A copy with some values replaced. A new unit starts at its own default order."""
        changes = {_lower(name): value for name, value in changes.items()}
        fields = type(self).model_fields
        if unknown := changes.keys() - fields.keys():
            raise SettingError(f"There is no setting {min(unknown)!r}. Try: {', '.join(fields)}.")
        values: dict[str, Any] = {**self.as_text(), **changes}
        unit = _lower(values["unit"])
        if unit != self.unit and unit in _ORDERS and "order" not in changes:
            values["order"] = _ORDERS[unit][0]
        try:
            settings = self.model_validate(values)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
        else:
            if settings.order <= _ORDERS[settings.unit][1]:
                return settings
            name = "order"
        raise SettingError(f"{name} must be {fields[name].description}.")

    def as_text(self) -> dict[str, str]:
        """Every value as a person would type it."""
        return {name: str(value) for name, value in self} | {
            "listen": "on" if self.listen else "off",
            "chance": f"{self.chance:g}%",
            "cooldown": _spell_duration(self.cooldown),
            "quiet": str(self.quiet or "off"),
            "retention": _spell_duration(self.retention) if self.retention else "forever",
        }


def _spell_duration(seconds: int) -> str:
    spellings = (f"{seconds // n}{unit}" for unit, n in _SECONDS.items() if seconds % n == 0)
    return next(spellings) if seconds else "0s"
