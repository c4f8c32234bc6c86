"""A bot's life: starting its parts, keeping them going, and stopping without loss."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from burble.bot.adapter import Adapter
from burble.bot.bot import Bot
from burble.bot.context import Host
from burble.errors import BurbleError, ConfigError

SCRUB_EVERY = 60  # seconds
REBUILD_EVERY = 300
EXPIRE_EVERY = 600
_FIRST_BACKOFF, _LONGEST_BACKOFF = 1, 300
_DRAIN_TIME, _JOB_TIME = 20, 3
log = logging.getLogger(__name__)


@asynccontextmanager
async def running(bot: Bot) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Keep a bot going. Yields a task for each adapter, which ends if it stops for good."""
    await _start_plugins(bot)
    adapters = [asyncio.create_task(_supervise(bot, a)) for a in bot.adapters.values()]
    chores = [
        asyncio.create_task(_repeat(SCRUB_EVERY, bot.brains.scrub, at_once=True)),
        asyncio.create_task(_repeat(EXPIRE_EVERY, bot.brains.expire, at_once=True)),
        asyncio.create_task(_repeat(REBUILD_EVERY, bot.brains.services.models.refresh)),
        *(
            asyncio.create_task(_repeat(seconds, partial(_call, bot, host, hook)))
            for host in bot.hosts.values()
            for seconds, hook in host.plugin.periodic
        ),
    ]
    try:
        yield adapters
    finally:
        bot.accepting = False
        with suppress(TimeoutError):
            await asyncio.wait_for(bot.queues.drain(), _DRAIN_TIME)
        await bot.queues.abandon()
        if bot.jobs:
            await asyncio.wait(bot.jobs, timeout=_JOB_TIME)
        await _cancel([*bot.jobs, *chores])
        for host in bot.hosts.values():
            for hook in host.plugin.stop_hooks:
                await _call(bot, host, hook)
        await _cancel(adapters)
        await _attempt(bot.brains.scrub)


async def serve(bot: Bot, stop: asyncio.Event) -> None:
    """Run until told to stop, or until no adapter is left. Raises why the last one stopped."""
    async with running(bot) as adapters:
        ended = asyncio.ensure_future(asyncio.wait(adapters))
        stopped = asyncio.ensure_future(stop.wait())
        await asyncio.wait([ended, stopped], return_when=asyncio.FIRST_COMPLETED)
        failed = ended.done()
        await _cancel([ended, stopped])
        for adapter in adapters if failed else ():
            adapter.result()


async def _start_plugins(bot: Bot) -> None:
    for host in list(bot.hosts.values()):
        try:
            for hook in host.plugin.start_hooks:
                await asyncio.wait_for(hook(host), bot.config.handler_timeout)
        except Exception as error:
            log.exception("The %s plugin failed to start", host.name)
            bot.unload(host.name, f"its start hook raised {type(error).__name__}", host.plugin)


async def _supervise(bot: Bot, adapter: Adapter) -> None:
    pause = _FIRST_BACKOFF
    while True:
        started = time.monotonic()
        try:
            return await adapter.run(bot)
        except ConfigError as error:
            if len(bot.adapters) > 1:
                log.error("%s has stopped: %s", adapter.name, error)
            raise
        except Exception as error:
            if time.monotonic() - started > _LONGEST_BACKOFF:
                pause = _FIRST_BACKOFF
            if isinstance(error, BurbleError | OSError):
                log.warning("%s failed (%s); restarting it in %d s", adapter.name, error, pause)
            else:
                log.exception("%s crashed; restarting it in %d s", adapter.name, pause)
            bot.counts["adapter_restarts"] += 1
        finally:
            bot.disconnected(adapter)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_BACKOFF)


async def _call(bot: Bot, host: Host[Any], hook: Callable[[Host[Any]], Awaitable[None]]) -> None:
    await bot.guarded(host, hook(host))


async def _repeat(
    seconds: float, chore: Callable[[], Awaitable[None]], at_once: bool = False
) -> None:
    await asyncio.sleep(0 if at_once else seconds)
    while True:
        await _attempt(chore)
        await asyncio.sleep(seconds)


async def _attempt(chore: Callable[[], Awaitable[None]]) -> None:
    try:
        await chore()
    except Exception:
        log.exception("Upkeep failed")


async def _cancel(tasks: Sequence[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
