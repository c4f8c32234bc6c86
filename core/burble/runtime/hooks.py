"""Plugins on the web: the routes that they offer, and the client that they share."""

import hmac
import math
import secrets
from collections import defaultdict, deque
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from cachetools import TTLCache

from burble.brain.directory import Directory
from burble.errors import UserError
from burble.runtime.registry import Registry
from burble.sdk.plugin import Request
from burble.storage import state

if TYPE_CHECKING:
    from aiohttp import ClientSession

LARGEST_BODY = 1 << 20  # bytes
CALLS_PER_MINUTE = 120  # of one route, with its secret
_SECRET_CACHED_FOR = 5  # seconds, so that wrong calls do not reach the database


class Hooks:
    """A route's name is PLUGIN/PATH."""

    def __init__(self, directory: Directory, registry: Registry) -> None:
        self._directory, self._registry = directory, registry
        self._secrets: TTLCache[str, str] = TTLCache(math.inf, _SECRET_CACHED_FOR)
        self._calls: defaultdict[str, deque[float]] = defaultdict(
            lambda: deque(maxlen=CALLS_PER_MINUTE)
        )
        self._client: ClientSession | None = None

    @property
    def client(self) -> "ClientSession":
        import aiohttp  # slow to import

        if self._client is None:  # without cookies, which one plugin would send for another
            timeout = aiohttp.ClientTimeout(total=self._directory.config.handler_timeout)
            self._client = aiohttp.ClientSession(
                timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()
            )
        return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def names(self) -> list[str]:
        return [f"{h.name}/{path}" for p, h in self._registry.plugins.values() for path in p.routes]

    async def secret(self, name: str, renew: bool = False) -> str:
        database, key = self._directory.database, f"hook {name}"
        if not renew and (cached := self._secrets.get(name)):
            return cached
        async with database.read() as connection:
            secret = None if renew else await state.get(connection, key)
        if not secret:
            async with database.write() as connection:
                # Read again, since another process may have made one meanwhile.
                stored = None if renew else await state.get(connection, key)
                await state.put(connection, key, secret := stored or secrets.token_urlsafe(24))
        self._secrets[name] = secret
        return str(secret)

    async def answer(self, name: str, request: Request) -> tuple[HTTPStatus, Any]:
        if name not in self.names() or not _proves(request, await self.secret(name)):
            return HTTPStatus.UNAUTHORIZED, {"error": "There is no route with this secret."}
        calls, now = self._calls[name], self._directory.clock()
        if len(calls) == CALLS_PER_MINUTE and now - calls[0] < 60:
            return HTTPStatus.TOO_MANY_REQUESTS, {"error": f"At most {CALLS_PER_MINUTE} a minute."}
        calls.append(now)
        plugin_name, _, path = name.partition("/")
        plugin, host = self._registry.plugins[plugin_name]

        async def call() -> tuple[HTTPStatus, Any]:
            try:
                return HTTPStatus.OK, await plugin.routes[path](host, request)
            except UserError as refusal:
                return HTTPStatus.BAD_REQUEST, {"error": str(refusal)}

        failed = HTTPStatus.INTERNAL_SERVER_ERROR, {"error": "That went wrong."}
        return await self._registry.guarded(host, call()) or failed


def _proves(request: Request, secret: str) -> bool:
    """By the secret itself, or by a signature as GitHub and Forgejo make it."""
    signature = hmac.new(secret.encode(), request.body, "sha256").hexdigest()
    proofs = (
        (request.headers.get("Authorization", ""), f"Bearer {secret}"),
        (request.headers.get("X-Hub-Signature-256", ""), f"sha256={signature}"),
        (request.query.get("secret", ""), secret),
    )
    return any(
        hmac.compare_digest(given.encode(errors="replace"), right.encode())
        for given, right in proofs
    )
