"""What `burble init` asks. Nothing is written for a platform whose login fails."""

import asyncio
import sys
import tomllib
from importlib.metadata import entry_points
from typing import Any

import click
import tomli_w

from burble.cli.common import opened
from burble.cli.diagnosis import check, report
from burble.config import CONFIG_FILE, load_config
from burble.errors import ConfigError
from burble.runtime.loading import adapter_class, make_adapter
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter, Finding
from burble.types.file import replacing


def interview() -> None:
    load_config()  # refuses a damaged file before anything is typed
    stored = tomllib.loads(CONFIG_FILE.read_text("utf-8")) if CONFIG_FILE.exists() else {}
    written = False
    for name in sorted(entry_points(group="burble.adapters").names):
        kind = adapter_class(name)
        if not kind.questions or not click.confirm(f"Set up {name}?", default=name not in stored):
            continue
        if section := _ask_until_it_works(kind, stored.get(name, {})):
            stored[name], written = section, True
            with replacing(CONFIG_FILE) as file:
                tomli_w.dump(stored, file)
    if not written:
        raise ConfigError("Nothing was set up.")
    click.echo(f"Wrote {CONFIG_FILE}, for your eyes only. Start the bot here with: burble run")


def _ask_until_it_works(kind: type[Adapter], stored: dict[str, Any]) -> dict[str, Any] | None:
    while True:
        answers: dict[str, str] = {}
        for name in kind.questions:
            answers[name] = _ask(kind, name, asyncio.run(kind.suggest(name, answers)))
        section = stored | answers
        try:
            findings = asyncio.run(_try(make_adapter(kind.name, section)))
        except ConfigError as error:
            findings = [Finding("That cannot be right.", str(error))]
        report(findings)
        if not findings or not findings[0].fix:  # the login; the rest can be mended afterwards
            return section
        if not click.confirm("Try again?", default=True):
            return None


def _ask(kind: type[Adapter], name: str, default: str | None) -> str:
    field = kind.settings_model.model_fields[name]
    hidden = "SecretStr" in str(field.annotation) and sys.stdin.isatty()
    return str(click.prompt(f"  {field.description or name}", default, hide_input=hidden)).strip()


async def _try(adapter: Adapter) -> list[Finding]:
    async with opened() as directory:
        return await check(adapter, Runtime(directory, [adapter]))
