"""The operator's pages: every room, its voice, and why it said what it said."""

from typing import TYPE_CHECKING

from burble import Host, Plugin

if TYPE_CHECKING:
    from aiohttp import web

plugin = Plugin()


@plugin.pages
def pages(host: Host) -> "web.Application":
    from burble_plugins.dashboard.app import application  # slow to import

    return application(host)
