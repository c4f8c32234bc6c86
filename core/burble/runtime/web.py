"""The bot's one web server: /health, /metrics, and plugins' routes and pages."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from burble.errors import ConfigError, StorageError
from burble.runtime.doorway import Doorway
from burble.runtime.hooks import LARGEST_BODY
from burble.runtime.runtime import Runtime
from burble.sdk.plugin import Request

log = logging.getLogger(__name__)
_UPLOAD_TIME, _STOP_TIME = 30, 5  # seconds
_COUNTERS = {
    "messages": "Messages handled",
    "replies": "Generated replies sent",
    "commands": "Commands received",
    "failures": "Handlers and commands that failed",
    "adapter_restarts": "Restarts of an adapter",
    "dropped_unasked_replies": "Messages not considered for an unasked reply, under overload",
    "dropped_messages": "Messages dropped under overload",
    "dropped_commands": "Commands dropped under overload",
}


class _Metrics(Collector):
    def __init__(self, bot: Runtime) -> None:
        self._bot = bot

    def collect(self) -> Iterator[Metric]:
        bot = self._bot
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"burble_{name}", meaning, bot.counts[name])
        yield GaugeMetricFamily("burble_queued_events", "Events waiting", bot.dispatcher.waiting)
        yield GaugeMetricFamily("burble_model_bytes", "Open models", bot.directory.models.nbytes)
        online = GaugeMetricFamily("burble_adapter_up", "Whether connected", labels=["adapter"])
        for name in bot.platforms.adapters:
            online.add_metric([name], name in bot.online)
        yield online


@asynccontextmanager
async def web_server(bot: Runtime, port: int) -> AsyncIterator[int]:
    """Yields its port, which for 0 is any that is free."""
    registry = CollectorRegistry()
    registry.register(_Metrics(bot))
    ProcessCollector(registry=registry)

    async def health(_: web.Request) -> web.Response:
        parts = {name: name in bot.online for name in bot.platforms.adapters} | {"database": True}
        try:
            await bot.recall("health")
        except StorageError:
            parts["database"] = False
        return web.json_response(parts, status=200 if all(parts.values()) else 503)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(
            body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST}
        )

    async def hook(request: web.Request) -> web.Response:
        query = dict(request.query)
        body = await asyncio.wait_for(request.read(), _UPLOAD_TIME)
        status, answer = await bot.hooks.answer(
            request.match_info["name"], Request(body, request.headers, query)
        )
        return web.json_response(answer, status=status)

    app = web.Application(client_max_size=LARGEST_BODY)
    app.add_routes([web.post("/hooks/{name:.+}", hook, name="hook")])
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    Doorway(bot.logins, bot.config.dashboard_url).guard(app)
    for name, (plugin, host) in list(bot.registry.plugins.items()):
        try:
            if plugin.application:
                app.add_subapp(f"/{name}", plugin.application(host))
        except Exception:
            log.exception("The pages of the %s plugin are not served", name)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_STOP_TIME)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, bot.config.monitor_host, port).start()
        except OSError as error:
            raise ConfigError(
                f"Bad setting monitor_port or monitor_host: {error.strerror}. "
                "If burble dashboard or another bot has the port, stop that."
            ) from error
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
