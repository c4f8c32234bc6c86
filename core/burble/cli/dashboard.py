"""The verb that opens the dashboard."""

from typing import TYPE_CHECKING

import click

from burble.cli.common import asynchronous, opened
from burble.errors import ConfigError

if TYPE_CHECKING:
    from burble.runtime.runtime import Runtime

_PATIENCE = 5  # seconds


@click.command()
@asynchronous
async def dashboard() -> None:
    """Print a one-time link to the dashboard, and serve it if no bot does."""
    from burble.runtime.running import started, stop_signal
    from burble.runtime.runtime import Runtime
    from burble.runtime.web import web_server

    async with opened() as directory:
        runtime, config = Runtime(directory), directory.config
        if "dashboard" not in runtime.registry.plugins:
            raise ConfigError("The dashboard plugin is not loaded. See disabled_plugins.")
        if config.monitor_port and await _is_served(config.monitor_host, config.monitor_port):
            return await _print_link(runtime, config.monitor_port)
        stop = stop_signal()
        async with started(runtime), web_server(runtime, config.monitor_port or 0) as port:
            await _print_link(runtime, port)
            click.echo("No bot serves the pages, so this command does. Ctrl-C ends it.", err=True)
            await stop.wait()


async def _print_link(runtime: "Runtime", port: int) -> None:
    config = runtime.config
    local = f"http://{_reachable(config.monitor_host)}:{port}"
    start = str(config.dashboard_url or local).rstrip("/")
    click.echo(f"{start}/login?code={await runtime.logins.new_code()}")
    click.echo("The link works once, within ten minutes.", err=True)


async def _is_served(host: str, port: int) -> bool:
    import aiohttp

    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_PATIENCE)) as session,
            session.get(f"http://{_reachable(host)}:{port}/health") as response,
        ):
            return "database" in await response.json()
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return False


def _reachable(host: str) -> str:
    """As a URL has it. The address that stands for all is reached by loopback."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host
