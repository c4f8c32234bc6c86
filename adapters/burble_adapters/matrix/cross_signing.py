"""Cross-signs the bot's device, without which strict clients share no keys with it."""

import asyncio

from nio import Api
from vodozemac import Account

from burble import Finding
from burble.formats.matrix import field, text_field
from burble_adapters.matrix.homeserver import Homeserver, Json, MatrixError
from burble_adapters.matrix.login import Login, password_proof, read_json, write_json
from burble_adapters.matrix.settings import Settings

_USAGES = ("master", "self_signing", "user_signing")
_PICKLE_KEY = bytes(32)  # the file is owner-only; a key kept beside it would add nothing
_SIGNED = Finding("The Matrix device is cross-signed.")
_FOREIGN = Finding(
    "The Matrix account has a cross-signing identity that Burble did not make, so its device is "
    "unsigned and strict clients cannot talk to it.",
    "If nobody else uses the account, start once with matrix.replace_identity and the password.",
)


async def examine(server: Homeserver, login: Login) -> Finding:
    published, saved = await _published(server, login), await _saved(login)
    if _is_signed(published, login):
        return _SIGNED
    return (
        _FOREIGN
        if _is_foreign(published, login, saved)
        else Finding("Encryption is set up at start.")
    )


async def cross_sign(server: Homeserver, login: Login, settings: Settings) -> Finding:
    published, keys = await _published(server, login), await _saved(login)
    if _is_signed(published, login):
        return _SIGNED
    foreign = _is_foreign(published, login, keys)
    if foreign and not settings.replace_identity:
        return _FOREIGN
    if not keys:
        keys = {usage: Account() for usage in _USAGES}
        pickles = {usage: key.pickle(_PICKLE_KEY) for usage, key in keys.items()}
        await asyncio.to_thread(write_json, login.identity_file, pickles)
    try:
        await _upload_identity(server, login, settings, keys)
    except MatrixError as error:
        if not error.is_refusal:
            raise
        if url := _approval_url(error):
            return Finding(
                "The homeserver wants the new cross-signing identity approved.",
                f"Open {url} as the bot's account, approve, and start Burble again at once.",
            )
        return Finding(f"Cross-signing failed: {error}.", "Give matrix.password, if it is unset.")
    device = _signed(
        published["device_keys"][login.user][login.device], login, keys["self_signing"]
    )
    await server.post("keys", "signatures", "upload", body={login.user: {login.device: device}})
    return _SIGNED


async def _upload_identity(
    server: Homeserver, login: Login, settings: Settings, keys: dict[str, Account]
) -> None:
    body = {}
    for usage, key in keys.items():
        public = {"user_id": login.user, "usage": [usage], "keys": {_name(key): _public(key)}}
        body[f"{usage}_key"] = (
            public if usage == "master" else _signed(public, login, keys["master"])
        )
    try:
        await server.post("keys", "device_signing", "upload", body=body)
    except MatrixError as error:
        session = text_field(error.body, "session")
        if not (session and settings.password) or _approval_url(error):
            raise
        body["auth"] = password_proof(settings) | {"session": session}
        await server.post("keys", "device_signing", "upload", body=body)


def _approval_url(error: MatrixError) -> str | None:
    """With next-generation auth, a password is no proof. The stage has two names."""
    stages = ("m.oauth", "org.matrix.cross_signing_reset")
    urls = (text_field(error.body, "params", stage, "url") for stage in stages)
    return next(filter(None, urls), None)


async def _published(server: Homeserver, login: Login) -> Json:
    answer: Json = await server.post("keys", "query", body={"device_keys": {login.user: []}})
    return answer


async def _saved(login: Login) -> dict[str, Account]:
    pickles = await asyncio.to_thread(read_json, login.identity_file)
    return {usage: Account.from_pickle(pickle, _PICKLE_KEY) for usage, pickle in pickles.items()}


def _is_signed(published: Json, login: Login) -> bool:
    signers = field(published, "self_signing_keys", login.user, "keys") or {}
    device = field(published, "device_keys", login.user, login.device)
    return bool(signers.keys() & (field(device, "signatures", login.user) or {}))


def _is_foreign(published: Json, login: Login, saved: dict[str, Account]) -> bool:
    master = field(published, "master_keys", login.user, "keys")
    return bool(master) and not (saved and _name(saved["master"]) in master)


def _signed(content: Json, login: Login, key: Account) -> Json:
    bare = {
        name: value for name, value in content.items() if name not in ("signatures", "unsigned")
    }
    signature = key.sign(Api.to_canonical_json(bare).encode()).to_base64()
    return bare | {"signatures": {login.user: {_name(key): signature}}}


def _public(key: Account) -> str:
    return str(key.ed25519_key.to_base64())


def _name(key: Account) -> str:
    return f"ed25519:{_public(key)}"
