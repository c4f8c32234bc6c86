"""A reverse proxy on loopback that can answer in a homeserver's place."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
from aiohttp import web
from yarl import URL

from support.postgres import free_port


@asynccontextmanager
async def proxy_to(upstream):
    """`answers` maps the end of a path to a status and a body, for as long as it is there."""
    proxy = SimpleNamespace(url=f"http://127.0.0.1:{free_port()}", answers={}, answered=0)

    async def relay(request):
        for ending, (status, body) in proxy.answers.items():
            if request.path.endswith(ending):
                proxy.answered += 1
                respond = web.json_response if isinstance(body, dict) else web.Response
                return respond(
                    **{"data" if isinstance(body, dict) else "text": body}, status=status
                )
        url = URL(upstream + request.raw_path, encoded=True)
        headers = {k: v for k, v in request.headers.items() if k == "Authorization"}
        data = await request.read()
        async with session.request(request.method, url, headers=headers, data=data) as answer:
            return web.Response(body=await answer.read(), status=answer.status)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", relay)
    runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
    async with aiohttp.ClientSession() as session:
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", URL(proxy.url).port).start()
        try:
            yield proxy
        finally:
            await runner.cleanup()
