"""What `burble doctor` checks."""

import asyncio
from collections.abc import AsyncIterator, Sequence

import click

from burble.bot.adapter import Adapter, Finding
from burble.bot.bot import Bot
from burble.bot.loading import configured_adapters
from burble.brain.brains import Brains
from burble.config import load_config
from burble.errors import BurbleError, ConfigError
from burble.logs import set_up_logging
from burble.records import counted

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
        async with Brains.open(config) as brains:
            bot = Bot(brains, adapters)
            await bot.memorise("doctor", None)
            rooms = counted(len(await brains.rooms()), "room")
            yield Finding(f"The database at {bot.database} can be written, and has {rooms}.")
            for name, cause in bot.broken_plugins.items():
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
        click.echo(f"{mark} {finding.text}" + f"\n     Fix: {finding.fix}" * bool(finding.fix))
    return sum(bool(finding.fix) for finding in findings)
