"""A bot's life: starting its parts, keeping them going, and stopping without loss."""

import asyncio
import logging
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from threading import current_thread, main_thread
from typing import Any

from burble.brain.directory import Directory
from burble.config import Config, load_config
from burble.errors import BurbleError, ConfigError
from burble.runtime.dispatcher import cancel
from burble.runtime.interpreter import tune_for_serving
from burble.runtime.loading import configured_adapters, make_adapter
from burble.runtime.logs import set_up_logging
from burble.runtime.plugin_lives import PluginLives
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter, Finding
from burble.sdk.plugin import Plugin

SCRUB_EVERY, REBUILD_EVERY, EXPIRE_EVERY = 60, 300, 600  # seconds
_JOBS_EVERY = 1
_FIRST_BACKOFF, _LONGEST_BACKOFF = 1, 300
_DRAIN_TIME, _JOB_TIME = 20, 3
log = logging.getLogger(__name__)
Plugins = Mapping[str, Plugin[Any]]


def run(
    adapters: Sequence[Adapter] | None = None,
    plugins: Plugins | None = None,
    seed: int | None = None,
    reload: bool = False,
) -> None:
    """Run a bot until Ctrl-C: by default on every configured platform, or else in the console."""
    config = load_config()
    set_up_logging(config.log_level, config.log_format)
    chosen = adapters or configured_adapters() or [make_adapter("console", {})]
    asyncio.run(serve(config, chosen, plugins, seed, reload))


async def serve(
    config: Config,
    adapters: Sequence[Adapter],
    plugins: Plugins | None,
    seed: int | None = None,
    reload: bool = False,
) -> None:
    """Until a signal, or until no adapter is left. Raises why the last one stopped."""
    stop = stop_signal()
    async with Directory.open(config) as directory:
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
        log.info("Data is kept in %s", where)
        tune_for_serving()
        await until_stopped(runtime, stop, reload)


def stop_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ():
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    return stop


async def until_stopped(runtime: Runtime, stop: asyncio.Event, reload: bool = False) -> None:
    async with started(runtime, reload) as adapters:
        ended = asyncio.create_task(asyncio.wait(adapters))
        ended.add_done_callback(lambda _: stop.set())
        await stop.wait()
        if not ended.cancel():
            await asyncio.gather(*adapters)


@asynccontextmanager
async def started(
    runtime: Runtime, reload: bool = False
) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Keep a bot going. Yields a task for each adapter, which ends if it stops for good."""
    directory, registry = runtime.directory, runtime.registry
    lives = PluginLives(registry, runtime.platforms, runtime.config)
    async with AsyncExitStack() as stopping:  # in reverse order
        adapters: list[asyncio.Task[None]] = []
        stopping.push_async_callback(_attempt, directory.scrub)
        stopping.push_async_callback(runtime.hooks.close)
        stopping.push_async_callback(cancel, adapters)
        stopping.push_async_callback(lives.stop_all)
        for name in list(registry.plugins):
            await lives.start(name)
        log.info("Plugins: %s", ", ".join(registry.plugins))
        adapters += [
            asyncio.create_task(_supervise(runtime, a)) for a in runtime.platforms.adapters.values()
        ]
        stopping.push_async_callback(runtime.background.finish, _JOB_TIME)
        stopping.push_async_callback(runtime.dispatcher.close, _DRAIN_TIME)
        chores = [
            _repeat(SCRUB_EVERY, directory.scrub, at_once=True),
            _repeat(EXPIRE_EVERY, directory.expire, at_once=True),
            _repeat(REBUILD_EVERY, directory.models.refresh),
            _repeat(_JOBS_EVERY, runtime.scheduler.start_due),
            *([lives.watch()] if reload else []),
        ]
        stopping.push_async_callback(cancel, list(map(asyncio.create_task, chores)))
        await stopping.enter_async_context(_web_server(runtime))
        yield adapters


def _web_server(runtime: Runtime) -> AbstractAsyncContextManager[object]:
    config, adapters = runtime.config, runtime.platforms.adapters.values()
    if not config.monitor_port and runtime.hooks.names():
        log.warning("Plugins' routes are not served until monitor_port is set")
    # A console beside a running bot must not take its port.
    is_wanted = any(runtime.hooks.names() or not adapter.is_local for adapter in adapters)
    if not (config.monitor_port and is_wanted):
        return nullcontext()
    from burble.runtime.web import web_server  # slow to import

    return web_server(runtime, config.monitor_port)


async def _supervise(runtime: Runtime, adapter: Adapter) -> None:
    pause, faults, title = _FIRST_BACKOFF, runtime.platforms.faults, adapter.name.title()
    while True:
        began = time.monotonic()
        try:
            return await adapter.run(runtime)
        except ConfigError as error:
            faults[adapter.name] = Finding(
                f"{title} has stopped.", f"{error} Then restart the bot."
            )
            if len(runtime.platforms.adapters) > 1:
                log.error("%s has stopped: %s", adapter.name, error)
            raise
        except Exception as error:
            if time.monotonic() - began > _LONGEST_BACKOFF:
                pause = _FIRST_BACKOFF
            is_expected = isinstance(error, BurbleError | OSError)
            fix = "The bot keeps trying. If that lasts, see its log and run burble doctor."
            cause = error if is_expected else type(error).__name__
            faults[adapter.name] = Finding(f"{title} has failed: {cause}", fix)
            if is_expected:
                log.warning("%s failed (%s); restarting it in %d s", adapter.name, error, pause)
            else:
                log.exception("%s crashed; restarting it in %d s", adapter.name, pause)
            runtime.counts["adapter_restarts"] += 1
        finally:
            runtime.disconnected(adapter)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_BACKOFF)


async def _repeat(
    seconds: float, chore: Callable[[], Awaitable[object]], at_once: bool = False
) -> None:
    await asyncio.sleep(0 if at_once else seconds)
    while True:
        await _attempt(chore)
        await asyncio.sleep(seconds)


async def _attempt(chore: Callable[[], Awaitable[object]]) -> None:
    try:
        await chore()
    except Exception:
        log.exception("Upkeep failed")
