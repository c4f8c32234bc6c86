"""nio's Olm machine, with the gaps closed that its own client leaves. All of it blocks."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import nio
from nio.crypto import Olm
from nio.store import SqliteStore

from burble.formats.matrix import field
from burble_adapters.matrix.homeserver import Json
from burble_adapters.matrix.login import Login
from burble_adapters.matrix.rooms import Rotation

_UNREPORTED = ["signed_curve25519"]
log = logging.getLogger(__name__)


Devices = set[tuple[str, str]]  # users and their devices


class Machine:
    def __init__(self, login: Login) -> None:
        if not login.key_store.exists():
            login.key_store.touch(mode=0o600)
        self._store = SqliteStore(
            login.user, login.device, str(login.folder), "", login.key_store.name
        )
        self._olm = Olm(login.user, login.device, self._store)
        # Anew at each start, since a restored store lacks the one that the homeserver has.
        self._wants_fallback_key = True

    def close(self) -> None:
        self._store.database.close()

    @property
    def fingerprint(self) -> str:
        return str(self._olm.account.identity_keys["ed25519"])

    def publish_again(self) -> None:
        self._olm.account.shared = False

    def take_in(self, sync: Json) -> None:
        """Take the keys and the news of devices from a sync."""
        olm = self._olm
        for event in field(sync, "to_device", "events") or ():
            with _skipping("a message to this device"):
                if isinstance(parsed := nio.ToDeviceEvent.parse_event(event), nio.OlmEvent):
                    olm.handle_to_device_event(parsed)
        if "device_one_time_keys_count" in sync:  # where zero may be left out
            olm.uploaded_key_count = sync["device_one_time_keys_count"].get("signed_curve25519", 0)
        if "signed_curve25519" not in sync.get("device_unused_fallback_key_types", _UNREPORTED):
            self._wants_fallback_key = True
        for change in ("changed", "left"):
            olm.tracked_users -= set(field(sync, "device_lists", change) or ())

    def keys_to_upload(self) -> Json | None:
        if not self._olm.should_upload_keys:
            return None
        keys: Json = self._olm.share_keys()
        self._olm.save_account()  # before anyone can use them
        return keys

    def fallback_key_to_upload(self) -> Json | None:
        """It serves whoever comes after the one-time keys have run out. nio has none."""
        if not self._wants_fallback_key:
            return None
        olm, account = self._olm, self._olm.account._account
        if not account.fallback_key:  # or else the last upload failed
            account.generate_fallback_key()
            olm.save_account()
        [(key_id, key)] = account.fallback_key.items()
        content = {"key": key.to_base64(), "fallback": True}
        signatures = {olm.user_id: {f"ed25519:{olm.device_id}": olm.sign_json(content)}}
        signed = content | {"signatures": signatures}
        return {"fallback_keys": {f"signed_curve25519:{key_id}": signed}}

    def fallback_key_uploaded(self) -> None:
        self._wants_fallback_key = False
        self._olm.mark_keys_as_published()
        self._olm.save_account()

    def uploaded(self, count: int) -> None:
        self._olm.handle_response(nio.KeysUploadResponse(0, count))

    def unknown_among(self, users: Collection[str]) -> list[str]:
        """Those whose devices must be asked for. A change from now on makes them unknown again."""
        unknown = set(users) - self._olm.tracked_users
        self._olm.tracked_users |= unknown
        return sorted(unknown)

    def forget_devices(self, users: Collection[str]) -> None:
        self._olm.tracked_users -= set(users)

    def learn_devices(self, devices: Json) -> None:
        changed_meanwhile = devices.keys() - self._olm.tracked_users
        with self._store.database.atomic():
            for user, theirs in devices.items():
                with _skipping(f"the devices of {user}"):
                    self._olm.handle_response(nio.KeysQueryResponse({user: theirs}, {}))
                    self._revive(user, theirs)
        self.forget_devices(changed_meanwhile)

    def _revive(self, user: str, listed: Json) -> None:
        """nio takes a device that was missing from one listing as deleted for good."""
        for device in self._olm.device_store[user].values():
            key = field(listed, device.id, "keys", f"ed25519:{device.id}")
            if device.deleted and key == device.ed25519:
                device.deleted = False
                self._store.save_device_keys({user: {device.id: device}})

    def open_channels(self, one_time_keys: Json) -> None:
        with self._store.database.atomic():
            for user, devices in one_time_keys.items():
                for device, key in devices.items():
                    with _skipping(f"a one-time key of {user}"):
                        self._olm.handle_response(nio.KeysClaimResponse({user: {device: key}}, {}))

    def broken_channels(self) -> Devices:
        return {(device.user_id, device.id) for device in self._olm.wedged_devices}

    def repairs(self) -> list[tuple[str, Json]]:
        """The messages that tell devices of the channels that replace broken ones."""
        messages, self._olm.outgoing_to_device_messages = self._olm.outgoing_to_device_messages, []
        self._olm.wedged_devices.clear()
        self._olm.key_re_requests_events.clear()
        return [(message.type, message.as_dict()) for message in messages]

    def devices_without_key(self, room: str, users: Collection[str], rotation: Rotation) -> Devices:
        """Starts a new room key first, if the old one is used up or someone who had it is gone."""
        olm = self._olm
        readers = {(u, d.id) for u in users for d in olm.device_store.active_user_devices(u)}
        session = olm.outbound_group_sessions.get(room)
        if session is None or session.users_shared_with - readers or _is_spent(session, rotation):
            olm.rotate_outbound_group_session(room)
            session = olm.outbound_group_sessions[room]
            session.max_age, session.max_messages = timedelta.max, math.inf  # as judged above
        served: Devices = session.users_shared_with
        return readers - served

    def without_channel(self, devices: Devices) -> Devices:
        olm = self._olm
        return {
            (user, device)
            for user, device in devices
            if not olm.session_store.get(olm.device_store[user][device].curve25519)
        }

    def room_key_messages(self, room: str, users: Collection[str]) -> list[tuple[Devices, Json]]:
        """For the devices that lack the key and have a channel."""
        self._olm.outbound_group_sessions[room].shared = False  # or nio would start another
        with self._store.database.atomic():
            return list(self._olm.share_group_session_parallel(room, list(users), True))

    def delivered(self, room: str, devices: Devices) -> None:
        self._olm.outbound_group_sessions[room].users_shared_with |= devices

    def encrypt(self, room: str, content: Json) -> Json:
        """Only after the room's key has been delivered."""
        self._olm.outbound_group_sessions[room].shared = True
        sealed: Json = self._olm.group_encrypt(room, {"type": "m.room.message", "content": content})
        # The server needs the relation, to place the event in its thread.
        return sealed | {key: content[key] for key in content.keys() & {"m.relates_to"}}

    def decrypt(self, room: str, events: Sequence[Json]) -> list[Json]:
        """Each event in the clear, or as it came if it cannot be read."""
        return [
            self._decrypted(room, e) if e.get("type") == "m.room.encrypted" else e for e in events
        ]

    def _decrypted(self, room: str, event: Json) -> Json:
        try:
            # Newer clients may leave out these two, which nio requires.
            content = {"device_id": "", **event["content"]}
            content["sender_key"] = content.get("sender_key") or next(
                s.sender_key for s in self._olm.inbound_group_store if s.id == content["session_id"]
            )
            sealed = nio.MegolmEvent.from_dict(event | {"content": content})
            clear = self._olm.decrypt_megolm_event(sealed, room).source
            # The homeserver cannot have authorised a redaction or the like that it could not see.
            kind = clear["type"] if clear["type"] == "m.room.message" else "other"
            return event | {"type": kind, "content": clear["content"]}
        except Exception as error:  # mostly a missing key, which may yet come
            log.debug("Cannot decrypt an event in %s (%s)", room, type(error).__name__)
            return event


def _is_spent(session: Any, rotation: Rotation) -> bool:
    age = datetime.now() - session.creation_time  # noqa: DTZ005
    is_old = age / timedelta(milliseconds=1) >= rotation.milliseconds
    return bool(is_old or session.message_count >= rotation.messages)


@contextmanager
def _skipping(what: str) -> Iterator[None]:
    """Anyone can send malformed keys, and those must not stop a reply."""
    try:
        yield
    except Exception as error:
        log.warning("Skipped %s (%s)", what, type(error).__name__)
