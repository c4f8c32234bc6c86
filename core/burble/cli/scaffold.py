"""What `burble new-plugin` writes."""

import re
from contextlib import suppress
from pathlib import Path
from string import Template

from burble.config import Config
from burble.errors import FileError, UserError
from burble.runtime.loading import plugin_candidates
from burble.sdk.commands import VERDICTS

_TEMPLATES = Path(__file__).with_name("plugin_template")
_NAME = re.compile(r"[a-z](?:[a-z0-9_-]{0,30}[a-z0-9])?").fullmatch


def write_plugin(name: str) -> None:
    if not _NAME(name):
        raise UserError("A plugin's name has up to 32 lowercase letters, digits, - or _.")
    if name in _taken_names():
        raise UserError(f"Burble already has a command or a plugin named {name}.")
    word = name.replace("-", "_")
    values = {"name": name, "module": f"burble_{word}"}
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "plugin.py": f"burble_{word}/__init__.py",
        "test.py": f"tests/test_{word}.py",
    }
    try:
        Path(name).mkdir()
        for template, target in files.items():
            path, text = Path(name, target), (_TEMPLATES / f"{template}.in").read_text("utf-8")
            path.parent.mkdir(exist_ok=True)
            path.write_text(Template(text).substitute(values), "utf-8")
    except OSError as error:
        raise FileError(f"Cannot create {name}: {error.strerror}.") from error


def _taken_names() -> set[str]:
    taken = {*VERDICTS, "adapters", "plugins"}
    for name, load, _ in plugin_candidates(Config.model_construct()):
        taken.add(name)
        with suppress(Exception):  # a broken plugin is skipped, so its commands are free
            taken.update(command.name.partition(" ")[0] for command in load().commands)
    return taken
