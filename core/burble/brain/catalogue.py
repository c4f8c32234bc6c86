"""Every room setting, Burble's and its plugins': what it takes, and where its value comes from."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from burble.errors import SettingError
from burble.markov.styles import check_style
from burble.markov.voice import Style
from burble.text.printing import printable
from burble.types.room import Room
from burble.types.rules import layered
from burble.types.settings import RoomSettings

RESETS = ("reset", "default")  # as a value
_LONGEST_VALUE = 1000
_TAKES: dict[object, str] = {bool: "on or off", int: "a whole number", float: "a number"}
Origin = Literal["room", "server", "operator", "default"]


class Setting(NamedTuple):
    name: str
    value: str  # as a person would type it
    origin: Origin
    meaning: str
    takes: str
    examples: list[str]

    @property
    def source(self) -> str:
        """Its origin in words."""
        if self.origin == "operator":
            return "the operator's default"
        return "default" if self.origin == "default" else f"set for the {self.origin}"


class Catalogue:
    def __init__(self, defaults: Mapping[str, str], styles: Mapping[str, Style]) -> None:
        self.models: dict[str, type[BaseModel]] = {}  # by plugin
        self._defaults, self._styles = defaults, styles

    def listed(self, room: Room | None = None) -> list[Setting]:
        """As they are in a room, or without one by default."""
        chosen = self._chosen(room)
        values = (room.settings if room else RoomSettings.of(chosen)).as_text()
        if chosen.get("order") != values["order"]:  # as when it was set for another unit
            chosen.pop("order", None)
        listed = [
            Setting(name, values[name], self._origin(room, name, chosen), *self._help(name, field))
            for name, field in RoomSettings.model_fields.items()
        ]
        for plugin, model in self.models.items():
            usable = self._usable(plugin, chosen)
            for key, field in model.model_fields.items():
                name = f"{plugin}.{key}"
                value = usable.get(key) or _spelled(field.get_default(call_default_factory=True))
                origin = self._origin(room, name, chosen) if key in usable else "default"
                listed.append(Setting(name, value, origin, *_plugin_help(key, field)))
        return listed

    def quotes(self, style: str) -> bool:
        return style in self._styles and self._styles[style].quotes

    def of_plugin(self, plugin: str, room: Room) -> BaseModel:
        return self.models[plugin].model_validate(self._usable(plugin, self._chosen(room)))

    def full_name(self, typed: str) -> str:
        """A plugin's name may be left out, where only one setting is meant."""
        names = [*RoomSettings.model_fields]
        names += [f"{p}.{key}" for p, model in self.models.items() for key in model.model_fields]
        typed = typed.strip().lower()
        meant = [name for name in names if name.lower() == typed] or [
            name for name in names if name.lower().endswith(f".{typed}")
        ]
        if len(meant) != 1:
            raise SettingError(f"There is no setting {typed!r}. Try: {', '.join(meant or names)}.")
        return meant[0]

    def changed(self, room: Room, changes: Mapping[str, object]) -> dict[str, str]:
        """A room's own settings after these changes, which are checked."""
        typed = {self.full_name(name): printable(str(v)).strip() for name, v in changes.items()}
        given = {name: value for name, value in typed.items() if value.lower() not in RESETS}
        own = {name: value for name, value in room.own.settings.items() if name not in typed}
        built_in = {name: value for name, value in given.items() if "." not in name}
        spelled = room.settings.changed(built_in).as_text()
        own |= given | {name: spelled[name] for name in built_in}
        if "order" not in typed and self.resolved(room, own).unit != room.settings.unit:
            own.pop("order", None)
        if "style" in given:
            check_style(own["style"], self._styles)
        for name in given.keys() - built_in.keys():
            self.check(name, layered(self._defaults, room.inherited.settings, own))
        return own

    def resolved(self, room: Room, own: Mapping[str, str]) -> RoomSettings:
        """Burble's settings in a room, if these were its own."""
        return RoomSettings.of(layered(self._defaults, room.inherited.settings, own))

    def check(self, name: str, chosen: Mapping[str, str]) -> None:
        """One of a plugin's values, among the others."""
        plugin, _, key = name.rpartition(".")
        if plugin not in self.models or key not in self.models[plugin].model_fields:
            raise SettingError(f"There is no setting {name!r}.")
        if not 0 < len(chosen[name]) <= _LONGEST_VALUE:
            raise SettingError(f"{name} takes 1 to {_LONGEST_VALUE:,} characters.")
        others = self._usable(plugin, {k: v for k, v in chosen.items() if k != name})
        try:
            self.models[plugin].model_validate(others | {key: chosen[name]})
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise SettingError(f"{name} cannot be that. {cause}.") from None

    def _chosen(self, room: Room | None) -> dict[str, str]:
        return layered(
            self._defaults, *((room.inherited.settings, room.own.settings) if room else ())
        )

    def _origin(self, room: Room | None, name: str, chosen: Mapping[str, str]) -> Origin:
        if name not in chosen:
            return "default"
        if room and name in room.own.settings:
            return "server" if room.is_server else "room"
        return "server" if room and name in room.inherited.settings else "operator"

    def _usable(self, plugin: str, chosen: Mapping[str, str]) -> dict[str, str]:
        """By field, without what the plugin has stopped taking since it was set."""
        model = self.models[plugin]
        values = {
            k: chosen[name] for k in model.model_fields if (name := f"{plugin}.{k}") in chosen
        }
        try:
            model.model_validate(values)
        except ValidationError as error:
            refused = {key for problem in error.errors() for key in problem["loc"][:1] or values}
            return {key: value for key, value in values.items() if key not in refused}
        return values

    def _help(self, name: str, field: FieldInfo) -> tuple[str, str, list[str]]:
        if name == "style":
            return str(field.title), ", ".join(sorted(self._styles)), sorted(self._styles)
        return str(field.title), str(field.description), list(field.examples or ())


def _plugin_help(key: str, field: FieldInfo) -> tuple[str, str, list[str]]:
    kind = field.annotation
    choices = [*map(str, get_args(kind))] if get_origin(kind) is Literal else []
    examples = choices or (["on", "off"] if kind is bool else [*map(str, field.examples or ())])
    meaning = (field.description or field.title or key).rstrip(".")
    return meaning, " or ".join(choices) or _TAKES.get(kind, "text"), examples


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        value = ",".join(map(str, value))
    return "none" if value in (None, "") else str(value)
