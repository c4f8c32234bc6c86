"""The pytest plugin. It is loaded by every pytest run beside Burble, so it imports little."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from burble.testing.chat import Chat

pytest.register_assert_rewrite("burble.testing.contract")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(obj: object) -> None:
    """An async test that uses `conversation` needs neither a marker nor any configuration."""
    if inspect.iscoroutinefunction(obj) and "conversation" in inspect.signature(obj).parameters:
        pytest.mark.asyncio(obj)


if find_spec("pytest_asyncio"):
    import pytest_asyncio

    @pytest_asyncio.fixture
    async def conversation(tmp_path: Path) -> AsyncIterator[Callable[..., Awaitable["Chat"]]]:
        """Starts a real bot on a new database: `await conversation({"dice": plugin})`."""
        from burble.testing.chat import chatting

        async with AsyncExitStack() as bots:

            async def start(extra: Any = None, /, **config: Any) -> "Chat":
                return await bots.enter_async_context(
                    chatting(tmp_path / "burble", extra, **config)
                )

            yield start
