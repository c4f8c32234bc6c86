"""Puts the pages together."""

from pathlib import Path

from aiohttp import web

from burble import Host
from burble_plugins.dashboard import erasing, imports, overview, playground, rules
from burble_plugins.dashboard.visit import HOST, explain_failures


def application(host: Host) -> web.Application:
    app = web.Application(middlewares=[explain_failures])
    app[HOST] = host
    for module in (overview, rules, imports, playground, erasing):
        module.add_to(app)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    return app
