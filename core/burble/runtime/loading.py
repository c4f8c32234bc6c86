"""Finds plugins and adapters, ours like anyone's, through entry points."""

import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

from burble.config import Config, load_sections, validated
from burble.errors import ConfigError
from burble.sdk.adapter import Adapter


class Candidate(NamedTuple):
    """A plugin that has not been imported yet."""

    name: str
    load: Callable[[], Any]
    is_built_in: bool = False


def plugin_candidates(config: Config) -> list[Candidate]:
    """Burble's own come first."""
    installed = [
        Candidate(entry.name, entry.load, entry.module.startswith("burble_plugins."))
        for entry in entry_points(group="burble.plugins")
    ]
    files = list(map(file_candidate, config.plugin_files))
    return sorted(installed, key=lambda candidate: not candidate.is_built_in) + files


def file_candidate(path: Path) -> Candidate:
    return Candidate(path.stem, partial(_from_file, path))


def configured_adapters() -> list[Adapter]:
    """Only these are imported, so a platform's library costs nothing until it is used."""
    return [make_adapter(name, section) for name, section in configured_sections().items()]


def configured_sections() -> dict[str, dict[str, Any]]:
    return load_sections([entry.name for entry in entry_points(group="burble.adapters")])


def make_adapter(name: str, section: dict[str, Any]) -> Adapter:
    kind = adapter_class(name)
    return kind(validated(kind.settings_model, section, name))


def adapter_class(name: str) -> type[Adapter]:
    try:
        kind: type[Adapter] = entry_points(group="burble.adapters")[name].load()
    except (KeyError, ImportError) as error:
        raise ConfigError(f"The {name} adapter cannot be loaded: {error}.") from error
    return kind


def _from_file(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"burble_plugin_{path.stem}", path.expanduser())
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Not through the bytecode cache, which overlooks a change within the same second.
    exec(compile(path.expanduser().read_bytes(), path, "exec"), vars(module))
    return module.plugin
