"""Requests to the homeserver, as plain JSON.

nio's own client is not used for these: it decrypts and writes its store on the event loop, and
one malformed event can fail its whole sync.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import aiohttp

from burble import BurbleError
from burble.formats.matrix import field, text_field

Json = dict[str, Any]
_CLIENT = "client/v3"
_PAUSES = (1, 2, 4)  # seconds before each further try, after a failure
_RATE_LIMIT_TRIES, _LONGEST_WAIT = 100, 300
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=20, sock_read=120)
_CHUNK = 1 << 18


class MatrixError(BurbleError):
    """Status 0 means that there was no answer."""

    def __init__(self, status: int, body: object, cause: str = "") -> None:
        self.status, self.body = status, body
        self.code = text_field(body, "errcode") or ""
        super().__init__(cause or f"the homeserver answered {status} {self.code}".strip())

    @property
    def is_refusal(self) -> bool:
        """Whether the homeserver itself said no. A proxy before it can answer anything."""
        is_matrix = bool(self.code or field(self.body, "flows"))
        is_meant = is_matrix or self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        return 400 <= self.status < 500 and self.status != HTTPStatus.TOO_MANY_REQUESTS and is_meant


class Homeserver:
    def __init__(self, url: str, session: aiohttp.ClientSession) -> None:
        self.url, self.token = url.rstrip("/"), ""
        self._session = session

    @classmethod
    @asynccontextmanager
    async def open(cls, url: object) -> AsyncIterator["Homeserver"]:
        async with aiohttp.ClientSession(timeout=_TIMEOUT) as session:
            yield cls(str(url), session)

    async def get(self, *path: str, api: str = _CLIENT, **query: object) -> Any:
        given = {name: str(value) for name, value in query.items() if value is not None}
        return await self._request("GET", api, path, params=given)

    async def post(self, *path: str, body: Json | None = None, **query: str) -> Any:
        return await self._request("POST", _CLIENT, path, json=body or {}, params=query)

    async def put(self, *path: str, body: Json) -> Any:
        return await self._request("PUT", _CLIENT, path, json=body)

    async def state(self, room: str, kind: str) -> Json | None:
        """The current content of a state event, if the room has one."""
        try:
            content: Json = await self.get("rooms", room, "state", kind, "")
        except MatrixError as error:
            if error.code == "M_NOT_FOUND":
                return None
            raise
        return content

    async def upload(self, data: bytes, mime_type: str) -> str:
        answer = await self._request("POST", "media/v3", ["upload"], mime_type, data=data)
        return str(answer["content_uri"])

    async def download(self, server: str, media_id: str) -> AsyncGenerator[bytes, None]:
        async with self._response("GET", "client/v1", ["media", "download", server, media_id]) as r:
            async for chunk in r.content.iter_chunked(_CHUNK):
                yield chunk

    async def _request(
        self, method: str, api: str, path: Any, mime_type: str = "application/json", **how: Any
    ) -> Any:
        """Tries again after a rate limit or a failure. A send's id keeps it from doubling."""
        pauses = list(_PAUSES)
        for tries_left in reversed(range(_RATE_LIMIT_TRIES)):
            try:
                async with self._response(method, api, path, mime_type, **how) as response:
                    return await asyncio.to_thread(_parsed, await response.read())
            except MatrixError as error:
                limited = error.status == HTTPStatus.TOO_MANY_REQUESTS
                if error.is_refusal or not (tries_left if limited else pauses):
                    raise
                await asyncio.sleep(_wait_asked_for(error) if limited else pauses.pop(0))
        raise AssertionError("the last try returns or raises")

    @asynccontextmanager
    async def _response(
        self, method: str, api: str, path: Any, mime_type: str = "application/json", **how: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = "/".join([self.url, "_matrix", api, *(quote(part, safe="") for part in path)])
        headers = {"Content-Type": mime_type}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            async with self._session.request(method, url, headers=headers, **how) as response:
                if not response.ok:
                    raise MatrixError(response.status, await _error_body(response))
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise MatrixError(
                0, None, f"no answer from {self.url} ({type(error).__name__})"
            ) from error


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        raise MatrixError(HTTPStatus.NOT_FOUND, None, "that is not a homeserver") from None


async def _error_body(response: aiohttp.ClientResponse) -> Json:
    body: Json = {}
    with suppress(ValueError, TypeError):
        body |= await response.json(content_type=None)
    if (seconds := response.headers.get("Retry-After", "")).isdecimal():
        body.setdefault("retry_after_ms", 1000 * int(seconds))
    return body


def _wait_asked_for(error: MatrixError) -> float:
    asked = field(error.body, "retry_after_ms")
    return min(asked / 1000, _LONGEST_WAIT) if isinstance(asked, int) else 5
