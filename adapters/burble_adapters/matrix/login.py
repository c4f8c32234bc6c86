"""Logs in as the same device each time, since its encryption keys belong to it."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from burble import ConfigError, replacing
from burble_adapters.matrix.homeserver import Homeserver, Json, MatrixError
from burble_adapters.matrix.settings import Settings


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
    if settings.token:
        login = await _resume(server, settings.token.get_secret_value(), folder)
        if login is None:
            raise ConfigError("The homeserver refused matrix.token: give a new one, or a password.")
        if settings.user.lower() not in (login.user, login.user[1:].partition(":")[0]):
            raise ConfigError(f"matrix.token belongs to {login.user}, not to matrix.user.")
        return login
    path = folder / f"{quote(settings.user, safe='')}.session.json"
    saved = await asyncio.to_thread(read_json, path)
    if saved.get("homeserver") == server.url:
        login = await _resume(server, saved["token"], folder)
        if login and login.key_store.exists():  # a device cannot outlive its keys
            return login
    known = Login(saved["user"], saved["device"], folder) if saved else None
    login = await _with_password(server, settings, folder, known)
    session = {"homeserver": server.url, "user": login.user, "device": login.device}
    await asyncio.to_thread(write_json, path, session | {"token": server.token})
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
    with replacing(path) as file:
        file.write(json.dumps(content).encode())


async def _resume(server: Homeserver, token: str, folder: Path) -> Login | None:
    server.token = token
    try:
        who = await server.get("account", "whoami")
    except MatrixError as error:
        if error.code in ("M_UNKNOWN_TOKEN", "M_MISSING_TOKEN"):
            return None
        raise _explained(error) from None
    if "device_id" not in who:
        raise ConfigError("matrix.token has no device, which encryption needs: use a password.")
    return Login(who["user_id"], who["device_id"], folder)


async def _with_password(
    server: Homeserver, settings: Settings, folder: Path, known: Login | None
) -> Login:
    server.token = ""
    request = password_proof(settings) | {"initial_device_display_name": "Burble"}
    if known and known.key_store.exists():
        request["device_id"] = known.device
    try:
        answer = await server.post("login", body=request)
    except MatrixError as error:
        raise _explained(error) from None
    server.token = answer["access_token"]
    login = Login(answer["user_id"], answer["device_id"], folder)
    login.key_store.touch(mode=0o600)
    return login


def _explained(error: MatrixError) -> Exception:
    if error.code in ("M_FORBIDDEN", "M_USER_DEACTIVATED", "M_USER_LOCKED"):
        return ConfigError(
            "The homeserver refused the login: check matrix.user and matrix.password."
        )
    if error.is_refusal:
        return ConfigError(
            f"Cannot log in ({error}): check that matrix.homeserver is the address of the client "
            "API, and use matrix.token if it takes no passwords."
        )
    return error
