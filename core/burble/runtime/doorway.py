"""Guards plugins' pages: only the operator gets in, and only by their own browser's request."""

from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import HttpUrl
from yarl import URL

from burble.runtime.logins import LIFETIME, Logins

HOME = "/dashboard/"
_OPEN = ("/health", "/metrics")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NOTE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Burble</title>
<main><h1>{}</h1><p>For a new link, run <code>burble dashboard</code> where the bot runs.</p></main>
"""


class Doorway:
    def __init__(self, logins: Logins, public_url: HttpUrl | None) -> None:
        self._logins, self._public = logins, URL(str(public_url)) if public_url else None

    def guard(self, app: web.Application) -> None:
        app.middlewares.append(self._check)
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/login", self._log_in, allow_head=False)
        app.add_routes([web.post("/logout", self._log_out), web.get("/", _go_home)])

    @web.middleware
    async def _check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in _OPEN or request.match_info.route.name == "hook":
            return await handler(request)
        if (origin := self._origin_of(request)) is None:
            raise web.HTTPForbidden(text="These pages are local. To open them, set dashboard_url.")
        if request.method not in ("GET", "HEAD") and request.headers.get("Origin") != origin:
            raise web.HTTPForbidden(text="That request did not come from these pages.")
        is_polling = request.headers.get("Sec-Fetch-Dest") == "empty"
        token = request.cookies.get(_cookie(request), "")
        if request.path != "/login" and not self._logins.admits(token, not is_polling):
            return _note("You are not logged in", 401)
        return await handler(request)

    def _origin_of(self, request: web.Request) -> str | None:
        """None for a foreign Host, by which a site's own name could be pointed at this machine."""
        with suppress(ValueError):
            if self._public and request.host == self._public.host_port_subcomponent:
                return f"{self._public.scheme}://{request.host}"
            asked = URL(f"http://{request.headers.get('Host', '')}")
            if asked.host in _LOOPBACK_NAMES and ip_address(request.remote or "").is_loopback:
                return str(asked.origin())
        return None

    async def _log_in(self, request: web.Request) -> web.StreamResponse:
        if not (token := await self._logins.begin(request.query.get("code", ""))):
            return _note("This link is used or has expired", 401)
        response = web.Response(status=303, headers={"Location": HOME})
        secure = str(self._origin_of(request)).startswith("https:")
        response.set_cookie(
            _cookie(request), token, max_age=LIFETIME, httponly=True, samesite="Lax", secure=secure
        )
        return response

    async def _log_out(self, request: web.Request) -> web.StreamResponse:
        self._logins.end(request.cookies[_cookie(request)])
        response = _note("You are logged out", 200)
        response.del_cookie(_cookie(request))
        return response


def _cookie(request: web.Request) -> str:
    """Browsers share cookies between ports, on which other bots may be."""
    return f"burble-{request.url.port}"


def _note(title: str, status: int) -> web.Response:
    return web.Response(text=_NOTE.format(title), status=status, content_type="text/html")


async def _go_home(_: web.Request) -> web.StreamResponse:
    raise web.HTTPSeeOther(HOME)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
