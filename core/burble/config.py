"""The operator's configuration, from BURBLE_* variables, .env and burble.toml."""

import os
import tomllib
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import platformdirs
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    create_model,
    field_validator,
)
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from burble.errors import ConfigError, SettingError
from burble.types.settings import RoomSettings

CONFIG_FILE = Path("burble.toml")
_PREFIX, _NESTING = "BURBLE_", "__"
_BYTES_PER_DIRECT_MESSAGE = 50
_EXPORT_OVERHEAD = 16  # an export is mostly not text
_MOST_UNPACKED = 512 << 20
M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


# A list that an environment variable can spell as "a,b".
CommaSeparated = Annotated[list[T], BeforeValidator(_split)]


class Quota(NamedTuple):
    """How much a room may hold, and how much a member may hand in."""

    messages: int
    text_bytes: int
    upload_bytes: int
    unpacked_bytes: int  # of one upload

    def __str__(self) -> str:
        return f"{self.messages:,} messages or {self.text_bytes >> 20:,} MB of text"


class Config(BaseSettings):
    """Sections such as [discord] or [plugins.dice] are checked by whoever owns them."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter=_NESTING,
        env_file=".env",
        env_ignore_empty=True,
        enable_decoding=False,
        toml_file=CONFIG_FILE,
        extra="ignore",
        hide_input_in_errors=True,
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("burble"))
    database_url: SecretStr | None = None
    memory_budget_mb: int = Field(512, ge=1)
    room_quota: int = Field(5_000_000, ge=1)
    room_quota_mb: int = Field(512, ge=1)
    direct_quota_mb: int = Field(1, ge=1)
    upload_limit_mb: int = Field(100, ge=1)
    handler_timeout: float = Field(30, gt=0)
    replies_per_minute: int = Field(20, ge=1)
    privacy_policy: str | None = None
    plugin_files: CommaSeparated[Path] = []
    disabled_plugins: CommaSeparated[str] = []
    operators: CommaSeparated[str] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    monitor_port: int | None = Field(None, ge=1, le=65535)
    monitor_host: str = "127.0.0.1"
    dashboard_url: HttpUrl | None = None
    defaults: dict[str, Any] = {}  # of room settings
    plugins: dict[str, dict[str, Any]] = Field({}, repr=False)

    @cached_property
    def quotas(self) -> dict[bool, Quota]:
        """By whether the room is a direct chat."""
        upload, text = self.upload_limit_mb << 20, self.direct_quota_mb << 20
        messages = min(self.room_quota, text // _BYTES_PER_DIRECT_MESSAGE)
        unpacked = min(_EXPORT_OVERHEAD * text, _MOST_UNPACKED)
        return {
            False: Quota(self.room_quota, self.room_quota_mb << 20, upload, _MOST_UNPACKED),
            True: Quota(messages, text, min(upload, unpacked), unpacked),
        }

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, TomlConfigSettingsSource(settings_cls)

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _lower(cls, value: object) -> object:
        return str(value).lower()

    @field_validator("defaults")
    @classmethod
    def _as_typed(cls, given: dict[str, Any]) -> dict[str, str]:
        """A table within it holds a plugin's, which are checked when that is loaded."""
        own = {name.lower(): value for name, value in given.items() if not isinstance(value, dict)}
        of_plugins = {name: own.pop(name) for name in [*own] if "." in name}
        for plugin in (name for name, value in given.items() if isinstance(value, dict)):
            of_plugins |= {f"{plugin}.{key}": value for key, value in given[plugin].items()}
        if "listen" in own:
            raise ValueError("listen cannot have one, since a moderator must turn it on")
        try:
            spelled = RoomSettings().changed(own).as_text() if own else {}
        except SettingError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return {name: spelled[name] for name in own} | {k: str(v) for k, v in of_plugins.items()}

    @field_validator("dashboard_url")
    @classmethod
    def _without_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path != "/" or url.query or url.fragment or url.username):
            raise ValueError("give only a scheme, a host and perhaps a port")
        return url

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, value: Path) -> Path:
        return Path(os.path.expanduser(value)).absolute()  # noqa: PTH111


def load_config() -> Config:
    return _loaded(Config)


def load_sections(names: list[str]) -> dict[str, dict[str, Any]]:
    """The configured sections among these, and an error for a key that nobody owns."""
    fields: dict[str, Any] = dict.fromkeys(names, (dict[str, Any], {}))
    config = _loaded(create_model("Sections", __base__=Config, **fields))
    if unknown := TomlConfigSettingsSource(Config)().keys() - type(config).model_fields.keys():
        raise ConfigError(f"{CONFIG_FILE} has an unknown setting or section: {min(unknown)}.")
    known = [_PREFIX + name.upper() for name in Config.model_fields]
    for variable in {name.upper() for name in os.environ if _NESTING not in name} - {*known}:
        # Only near misses, since container platforms set variables of their own.
        if meant := get_close_matches(variable, known, 1, cutoff=0.92):
            raise ConfigError(f"There is no setting {variable}. Did you mean {meant[0]}?")
    return {name: section for name in names if (section := getattr(config, name))}


def validated(model: type[M], values: dict[str, Any], *section: str) -> M:
    """Check one section against its owner's model. An unknown key is probably mistyped."""
    try:
        return model.model_validate(values, extra=model.model_config.get("extra") or "forbid")
    except ValidationError as error:
        raise _naming_the_field(error, section) from None


def _loaded(model: type[M]) -> M:
    try:
        return model()
    except ValidationError as error:
        raise _naming_the_field(error, ()) from None
    except (tomllib.TOMLDecodeError, SettingsError, UnicodeError, OSError) as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise ConfigError(f"Cannot read {CONFIG_FILE} or .env: {cause}.") from None


def _naming_the_field(error: ValidationError, section: tuple[str, ...]) -> ConfigError:
    problem = error.errors(include_input=False)[0]
    path = [*section, *(part for part in problem["loc"] if isinstance(part, str))]
    variable = _PREFIX + _NESTING.join(path).upper()
    cause = problem["msg"].removeprefix("Value error, ")
    return ConfigError(f"Bad setting {'.'.join(path)} ({variable}): {cause}.")
