"""Logs in as the same device each time, since its encryption keys belong to it."""

import asyncio
import json
import logging
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from burble import ConfigError, File
from burble.formats.matrix import field
from burble_adapters.matrix.homeserver import Homeserver, Json, MatrixError
from burble_adapters.matrix.settings import Settings

_FINAL = ("M_UNKNOWN_TOKEN", "M_FORBIDDEN", "M_USER_DEACTIVATED")
_PASSING = ("M_USER_LOCKED", "M_USER_SUSPENDED", "M_LIMIT_EXCEEDED")
_LAST_LOGIN = "last-login.json"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Login:
    user: str
    device: str
    folder: Path

    @property
    def key_store(self) -> Path:
        return self.folder / f"{quote(f'{self.user} {self.device}', safe='')}.db"

    @property
    def identity_file(self) -> Path:
        return self.folder / f"{quote(self.user, safe='')}.identity.json"


async def log_in(server: Homeserver, settings: Settings, folder: Path) -> Login:
    """Raises ConfigError only for what waiting will not cure."""
    has_worked = await asyncio.to_thread(_has_worked, server, folder)
    try:
        login = await _with_token(server, settings, folder)
        login = login or await _with_saved_session(server, settings, folder)
    except MatrixError as error:
        is_setup_fault = not has_worked and 400 <= error.status < 500
        if error.code in _FINAL or (is_setup_fault and error.code not in _PASSING):
            raise ConfigError(_fix_for(error)) from None
        raise
    if not has_worked:
        await asyncio.to_thread(write_json, folder / _LAST_LOGIN, {"homeserver": server.url})
    return login


def password_proof(settings: Settings) -> Json:
    return {
        "type": "m.login.password",
        "identifier": {"type": "m.id.user", "user": settings.user},
        "password": settings.password.get_secret_value() if settings.password else "",
    }


def read_json(path: Path) -> Json:
    try:
        content: Json = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        raise ConfigError(f"{path} is damaged: restore it from a backup, or remove it.") from None
    return content


def write_json(path: Path, content: Json) -> None:
    File(path.name, BytesIO(json.dumps(content).encode())).save(path)


def _has_worked(server: Homeserver, folder: Path) -> bool:
    logins = (folder / _LAST_LOGIN, *folder.glob("*.session.json"))
    return any(read_json(path).get("homeserver") == server.url for path in logins)


async def _with_token(server: Homeserver, settings: Settings, folder: Path) -> Login | None:
    """None if there is no token, or it has died and there is a password."""
    if not settings.token:
        return None
    server.token = settings.token.get_secret_value()
    try:
        who = await server.get("account", "whoami")
    except MatrixError as error:
        if error.code != "M_UNKNOWN_TOKEN" or not settings.password:
            raise
        log.warning("matrix.token is no longer valid, so the password is used")
        return None
    user = who["user_id"]
    if settings.user.lower() not in (user.lower(), user[1:].partition(":")[0].lower()):
        raise ConfigError(f"matrix.token belongs to {user}, not to matrix.user.")
    if "device_id" not in who:
        raise ConfigError("matrix.token has no device, which encryption needs: use a password.")
    login = Login(user, who["device_id"], folder)
    if settings.password:  # so that a login with it can take over this device
        await _save_session(server, settings, login)
    return login


async def _save_session(server: Homeserver, settings: Settings, login: Login) -> None:
    session = {"homeserver": server.url, "user": login.user, "device": login.device}
    path = _session_file(settings, login.folder)
    await asyncio.to_thread(write_json, path, session | {"token": server.token})


def _session_file(settings: Settings, folder: Path) -> Path:
    return folder / f"{quote(settings.user, safe='')}.session.json"


async def _with_saved_session(server: Homeserver, settings: Settings, folder: Path) -> Login:
    saved = await asyncio.to_thread(read_json, _session_file(settings, folder))
    request = password_proof(settings) | {"initial_device_display_name": "Burble"}
    # A device is of no use without its keys.
    if saved and (login := Login(saved["user"], saved["device"], folder)).key_store.exists():
        request["device_id"] = login.device
        try:
            if saved["homeserver"] == server.url:  # the token must go nowhere else
                server.token = saved["token"]
                await server.get("account", "whoami")
                return login
        except MatrixError as error:
            if error.code != "M_UNKNOWN_TOKEN":
                raise
            if not field(error.body, "soft_logout"):
                del request["device_id"]  # it was deleted, and other clients remember that
    server.token = ""
    answer = await server.post("login", body=request)
    server.token, login = (
        answer["access_token"],
        Login(answer["user_id"], answer["device_id"], folder),
    )
    if not login.key_store.exists():
        login.key_store.touch(mode=0o600)
    await _save_session(server, settings, login)
    return login


def _fix_for(error: MatrixError) -> str:
    if error.code in ("M_UNKNOWN_TOKEN", "M_MISSING_TOKEN"):
        return "The homeserver refused matrix.token: give a new one, or a password."
    if error.code in ("M_FORBIDDEN", "M_USER_DEACTIVATED"):
        return "The homeserver refused the login: check matrix.user and matrix.password."
    return (
        f"Cannot log in ({error}): check that matrix.homeserver is the address of the client API, "
        "and use matrix.token if it takes no passwords."
    )
