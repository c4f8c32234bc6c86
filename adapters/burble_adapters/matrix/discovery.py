"""Finds a user's homeserver, as the server in their id publishes it."""

import re
from contextlib import suppress

import aiohttp

from burble.formats.matrix import field, text_field

_SERVER_NAME = re.compile(r"@[^:]+:(?P<name>(?P<host>[\w.-]+|\[[\w:]+\])(?::\d+)?)").fullmatch
_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def find_homeserver(user: str) -> str | None:
    if not (server := _SERVER_NAME(user)):
        return None
    async with aiohttp.ClientSession(timeout=_TIMEOUT) as session:
        for name in dict.fromkeys(server.group("name", "host")):
            published = await _json(session, f"https://{name}/.well-known/matrix/client")
            url = text_field(published, "m.homeserver", "base_url")
            url = (url or f"https://{name}").rstrip("/")
            versions = await _json(session, f"{url}/_matrix/client/versions")
            if field(versions, "versions"):
                return url
    return None


async def _json(session: aiohttp.ClientSession, url: str) -> object:
    with suppress(aiohttp.ClientError, TimeoutError, ValueError):
        async with session.get(url, raise_for_status=True) as response:
            return await response.json(content_type=None)
    return None
