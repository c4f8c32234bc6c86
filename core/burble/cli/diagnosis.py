"""What `burble doctor` checks."""

import asyncio
from collections.abc import AsyncIterator, Sequence

import click

from burble.brain.directory import Directory
from burble.config import load_config
from burble.errors import BurbleError, ConfigError
from burble.runtime.loading import configured_adapters
from burble.runtime.logs import set_up_logging
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter, Bot, Finding
from burble.types.record import counted

_PATIENCE = 60  # seconds for one platform


async def examine() -> AsyncIterator[Finding]:
    set_up_logging("critical")
    try:
        config, adapters = load_config(), configured_adapters()
    except ConfigError as error:
        yield Finding(str(error), "Correct it in burble.toml, .env or the environment.")
        return
    yield Finding("The configuration is valid.")
    try:
        async with Directory.open(config) as directory:
            bot = Runtime(directory, adapters)
            await bot.memorise("doctor", None)
            rooms = counted(len(await directory.rooms()), "room")
            yield Finding(f"The database at {directory.database} can be written, and has {rooms}.")
            yield Finding(f"Plugins: {', '.join(bot.registry.plugins)}.")
            if bot.hooks.names() and not config.monitor_port:
                yield Finding("Plugins' routes are not served.", "Set monitor_port.")
            for name, cause in bot.registry.broken.items():
                yield Finding(f"The plugin {name} is skipped: {cause}", "Repair or remove it.")
            if not adapters:
                yield Finding("No platform is configured, so only the console works.")
            for adapter in adapters:
                for finding in await check(adapter, bot):
                    yield finding
    except ConfigError as error:
        yield Finding(str(error), "Correct it in burble.toml, .env or the environment.")
    except BurbleError as error:
        yield Finding(str(error), "Check database_url and data_dir, the server, and the disk.")


async def check(adapter: Adapter, bot: Bot) -> list[Finding]:
    try:
        return await asyncio.wait_for(adapter.check(bot), _PATIENCE)
    except ConfigError as error:
        return [Finding(f"{adapter.name} refused the login.", str(error))]
    except (BurbleError, OSError) as error:
        cause = str(error) or "no answer"
        return [
            Finding(
                f"{adapter.name} cannot be reached: {cause}", "Check the address and the network."
            )
        ]


def report(findings: Sequence[Finding]) -> int:
    """Print findings, and return how many are failures."""
    for finding in findings:
        mark = click.style("FAIL", "red") if finding.fix else click.style("ok  ", "green")
        click.echo(f"{mark} {finding.text}")
        if finding.fix:
            click.echo(f"     Fix: {finding.fix}")
    return sum(bool(finding.fix) for finding in findings)
