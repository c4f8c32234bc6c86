"""nio's Olm machine, with the gaps closed that its own client leaves. All of it blocks."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress

import nio
from nio.crypto import Olm
from nio.store import SqliteStore

from burble import matrix_events
from burble_adapters.matrix.homeserver import Json
from burble_adapters.matrix.login import Login

log = logging.getLogger(__name__)


class Machine:
    def __init__(self, login: Login) -> None:
        if not login.key_store.exists():
            login.key_store.touch(mode=0o600)
        self._store = SqliteStore(
            login.user, login.device, str(login.folder), "", login.key_store.name
        )
        self._olm = Olm(login.user, login.device, self._store)
        self._readers: dict[str, set[tuple[str, str]]] = {}  # the devices that hold a room's key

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
        for event in matrix_events.field(sync, "to_device", "events") or ():
            try:
                if isinstance(parsed := nio.ToDeviceEvent.parse_event(event), nio.OlmEvent):
                    olm.handle_to_device_event(parsed)
            except Exception as error:  # anyone can send these
                log.warning("Skipped a message to this device (%s)", type(error).__name__)
        if "device_one_time_keys_count" in sync:  # where zero may be left out
            olm.uploaded_key_count = sync["device_one_time_keys_count"].get("signed_curve25519", 0)
        for change in ("changed", "left"):
            olm.tracked_users -= set(matrix_events.field(sync, "device_lists", change) or ())

    def keys_to_upload(self) -> Json | None:
        if not self._olm.should_upload_keys:
            return None
        keys: Json = self._olm.share_keys()
        self._olm.save_account()  # before anyone can use them
        return keys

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
                with suppress(Exception):  # one person's malformed keys must not stop a reply
                    self._olm.handle_response(nio.KeysQueryResponse({user: theirs}, {}))
        self.forget_devices(changed_meanwhile)

    def open_channels(self, one_time_keys: Json) -> None:
        with self._store.database.atomic():
            for user, devices in one_time_keys.items():
                for device, key in devices.items():
                    with suppress(Exception):
                        self._olm.handle_response(nio.KeysClaimResponse({user: {device: key}}, {}))

    def broken_channels(self) -> dict[str, list[str]]:
        return dict(self._olm.get_users_for_key_claiming()) if self._olm.wedged_devices else {}

    def repairs(self) -> list[tuple[str, Json]]:
        """The messages that tell devices of the channels that replace broken ones."""
        messages, self._olm.outgoing_to_device_messages = self._olm.outgoing_to_device_messages, []
        self._olm.wedged_devices.clear()
        self._olm.key_re_requests_events.clear()
        return [(message.type, message.as_dict()) for message in messages]

    def prepare_room_key(self, room: str, users: Collection[str]) -> dict[str, list[str]] | None:
        """None if all have the key. Otherwise, the devices to which no channel is open yet."""
        olm = self._olm
        readers = {(u, d.id) for u in users for d in olm.device_store.active_user_devices(u)}
        before, self._readers[room] = self._readers.get(room, set()), readers
        if before - readers or olm.should_share_group_session(room):
            olm.rotate_outbound_group_session(room)  # whoever has left must not read on
        elif readers == before:
            return None
        olm.outbound_group_sessions[room].shared = False
        return dict(olm.get_missing_sessions(list(users)))

    def room_key_messages(self, room: str, users: Collection[str]) -> list[Json]:
        with self._store.database.atomic():
            batches = list(self._olm.share_group_session_parallel(room, list(users), True))
        for devices, _ in batches:
            self._olm.outbound_group_sessions[room].users_shared_with |= devices
        return [messages for _, messages in batches]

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
        except Exception:  # a missing key, or any of the ways in which an event can be malformed
            return event
