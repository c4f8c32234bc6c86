"""Runs a real bot inside a test."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from burble.brain.directory import Directory
from burble.config import Config
from burble.runtime.running import started
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter
from burble.sdk.plugin import Plugin
from burble.types.events import Clock

_POLL = 0.02  # seconds


@asynccontextmanager
async def serving(
    folder: Path,
    adapters: Sequence[Adapter],
    extra: Mapping[str, Plugin[Any]] | None = None,
    /,
    clock: Clock = time.time,
    **config: Any,
) -> AsyncIterator[Runtime]:
    """`config` stands in for the operator's, which a test must never pick up."""
    async with Directory.open(
        Config.model_construct(data_dir=folder, **config), clock
    ) as directory:
        directory.speech.rng.seed(0)  # so that a test says the same each time
        bot = Runtime(directory, adapters, extra)
        async with started(bot):
            yield bot


async def eventually(check: Callable[[], Any], seconds: float = 30) -> Any:
    """The first true result of a function, plain or async."""
    for _ in range(int(seconds / _POLL)):
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        await asyncio.sleep(_POLL)
    raise AssertionError(f"still not so after {seconds} s")
