"""Runs a real bot inside a test."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from burble.bot.adapter import Adapter
from burble.bot.bot import Bot
from burble.bot.plugin import Plugin
from burble.bot.running import running
from burble.brain.brains import Brains
from burble.config import Config

_POLL = 0.02  # seconds


@asynccontextmanager
async def serving(
    folder: Path,
    adapters: Sequence[Adapter],
    extra: Mapping[str, Plugin[Any]] | None = None,
    /,
    **config: Any,
) -> AsyncIterator[Bot]:
    """`config` stands in for the operator's, which a test must never pick up."""
    async with Brains.open(Config.model_construct(data_dir=folder, **config)) as brains:
        brains.services.rng.seed(0)  # so that a test says the same each time
        bot = Bot(brains, adapters, extra)
        async with running(bot):
            yield bot


async def eventually(check: Callable[[], Any], seconds: float = 30) -> Any:
    """The first true result of a function, plain or async."""
    for _ in range(int(seconds / _POLL)):
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        await asyncio.sleep(_POLL)
    raise AssertionError(f"still not so after {seconds} s")
