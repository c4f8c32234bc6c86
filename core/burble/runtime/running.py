"""A bot's life: starting its parts, keeping them going, and stopping without loss."""

import asyncio
import logging
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from burble.brain.directory import Directory
from burble.config import Config, load_config
from burble.errors import BurbleError, ConfigError
from burble.runtime.dispatcher import cancel
from burble.runtime.interpreter import tune_for_serving
from burble.runtime.loading import configured_adapters, make_adapter
from burble.runtime.logs import set_up_logging
from burble.runtime.registry import Registry
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter
from burble.sdk.context import Host
from burble.sdk.plugin import Hook, Plugin

SCRUB_EVERY, REBUILD_EVERY, EXPIRE_EVERY = 60, 300, 600  # seconds
_FIRST_BACKOFF, _LONGEST_BACKOFF = 1, 300
_DRAIN_TIME, _JOB_TIME = 20, 3
log = logging.getLogger(__name__)
Plugins = Mapping[str, Plugin[Any]]


def run(
    adapters: Sequence[Adapter] | None = None,
    plugins: Plugins | None = None,
    seed: int | None = None,
) -> None:
    """Run a bot until Ctrl-C: by default on every configured platform, or else in the console."""
    config = load_config()
    set_up_logging(config.log_level, config.log_format)
    chosen = adapters or configured_adapters() or [make_adapter("console", {})]
    asyncio.run(serve(config, chosen, plugins, seed))


async def serve(
    config: Config, adapters: Sequence[Adapter], plugins: Plugins | None, seed: int | None = None
) -> None:
    """Until a signal, or until no adapter is left. Raises why the last one stopped."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    async with Directory.open(config) as directory, AsyncExitStack() as extras:
        directory.speech.rng.seed(seed)
        runtime = Runtime(directory, adapters, plugins)
        where = (
            f"{config.data_dir} and {directory.database}"
            if config.database_url
            else config.data_dir
        )
        if all(adapter.is_local for adapter in adapters):
            logging.getLogger("burble").setLevel(logging.WARNING)
            print(f"Data is kept in {where}", file=sys.stderr)
        elif config.monitor_port:
            from burble.runtime.web import monitoring  # slow to import

            await extras.enter_async_context(
                monitoring(runtime, config.monitor_host, config.monitor_port)
            )
        log.info("Data is kept in %s", where)
        tune_for_serving()
        await until_stopped(runtime, stop)


async def until_stopped(runtime: Runtime, stop: asyncio.Event) -> None:
    async with started(runtime) as adapters:
        ended, stopped = (
            asyncio.create_task(asyncio.wait(adapters)),
            asyncio.create_task(stop.wait()),
        )
        await asyncio.wait([ended, stopped], return_when=asyncio.FIRST_COMPLETED)
        failed = ended.done()
        await cancel([ended, stopped])
        for adapter in adapters if failed else ():
            adapter.result()


@asynccontextmanager
async def started(runtime: Runtime) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Keep a bot going. Yields a task for each adapter, which ends if it stops for good."""
    directory, registry = runtime.directory, runtime.registry
    await _start_plugins(registry, runtime.config.handler_timeout)
    adapters = [
        asyncio.create_task(_supervise(runtime, a)) for a in runtime.platforms.adapters.values()
    ]
    chores = [
        _repeat(SCRUB_EVERY, directory.scrub, at_once=True),
        _repeat(EXPIRE_EVERY, directory.expire, at_once=True),
        _repeat(REBUILD_EVERY, directory.models.refresh),
        *(
            _repeat(seconds, partial(_call, registry, host, hook))
            for plugin, host in registry.plugins.values()
            for seconds, hook in plugin.periodic
        ),
    ]
    repeating = list(map(asyncio.create_task, chores))
    try:
        yield adapters
    finally:
        await runtime.dispatcher.close(_DRAIN_TIME)
        await runtime.background.finish(_JOB_TIME)
        await cancel(repeating)
        for plugin, host in registry.plugins.values():
            for hook in plugin.stop_hooks:
                await _call(registry, host, hook)
        await cancel(adapters)
        await _attempt(directory.scrub)


async def _start_plugins(registry: Registry, seconds: float) -> None:
    for plugin, host in list(registry.plugins.values()):
        try:
            for hook in plugin.start_hooks:
                await asyncio.wait_for(hook(host), seconds)
        except Exception as error:
            log.exception("The %s plugin failed to start", host.name)
            registry.skip(
                host.name, f"its start hook raised {type(error).__name__}", plugin.required
            )


async def _supervise(runtime: Runtime, adapter: Adapter) -> None:
    pause = _FIRST_BACKOFF
    while True:
        began = time.monotonic()
        try:
            return await adapter.run(runtime)
        except ConfigError as error:
            if len(runtime.platforms.adapters) > 1:
                log.error("%s has stopped: %s", adapter.name, error)
            raise
        except Exception as error:
            if time.monotonic() - began > _LONGEST_BACKOFF:
                pause = _FIRST_BACKOFF
            if isinstance(error, BurbleError | OSError):
                log.warning("%s failed (%s); restarting it in %d s", adapter.name, error, pause)
            else:
                log.exception("%s crashed; restarting it in %d s", adapter.name, pause)
            runtime.counts["adapter_restarts"] += 1
        finally:
            runtime.disconnected(adapter)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_BACKOFF)


async def _call(registry: Registry, host: Host[Any], hook: Hook[Any]) -> None:
    await registry.guarded(host, hook(host))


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
