"""A person on Matrix, with matrix-nio's own encrypting client."""

import io
from urllib.parse import quote
from uuid import uuid4

import nio
from nio.crypto import DeviceStore, GroupSessionStore, SessionStore, decrypt_attachment

from burble.testing.harness import eventually

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}


class NoStore:
    """nio's stores share global state, which a bot in this process uses from another thread."""

    load_sessions, load_inbound_group_sessions = SessionStore, GroupSessionStore
    load_device_keys, load_outgoing_key_requests, load_encrypted_rooms = DeviceStore, dict, set

    def __init__(self, *_):
        pass

    def __getattr__(self, _):
        return lambda *_: None


class Member:
    def __init__(self, synapse, account, bot_id):
        self.synapse, self.account, self.bot_id = synapse, account, bot_id
        self.id, self.events, self.follows_bot = account["user_id"], {}, True
        config = nio.AsyncClientConfig(store=NoStore, encryption_enabled=True)
        self.client = nio.AsyncClient(synapse.url, store_path="unused", config=config)
        self.client.restore_login(self.id, account["device_id"], account["access_token"])

    def call(self, method, *path, body=None):
        url = "/_matrix/client/v3/" + "/".join(quote(part, safe="") for part in path)
        status, answer = self.synapse.call(method, url, body, self.account["access_token"])
        assert status == 200, answer
        return answer

    def set_state(self, room, kind, content):
        self.call("PUT", "rooms", room, "state", kind, "", body=content)

    def set_power(self, room, **changes):
        levels = self.call("GET", "rooms", room, "state", "m.room.power_levels", "")
        self.set_state(room, "m.room.power_levels", levels | changes)

    async def sync(self):
        client = self.client
        answer = await client.sync(0, sync_filter={"room": {"timeline": {"limit": 500}}})
        if client.should_upload_keys:
            await client.keys_upload()
        if client.should_query_keys:
            await client.keys_query()
        for room, news in answer.rooms.join.items():
            self.events.setdefault(room, {}).update((e.event_id, e) for e in news.timeline.events)
        for room in answer.rooms.invite:
            if self.follows_bot and client.invited_rooms[room].inviter == self.bot_id:
                await client.join(room)

    def create(self, encrypted=False, **options):
        body = {"initial_state": [ENCRYPTION] * encrypted, **options}
        return self.call("POST", "createRoom", body=body)["room_id"]

    async def room_with_bot(self, encrypted=False, others=(), **options):
        room = self.create(encrypted, invite=[self.bot_id, *(o.id for o in others)], **options)
        for other in others:
            await other.client.join(room)
            await other.sync()
        await self.bot_is_in(room)
        return room

    async def bot_is_in(self, room):
        await eventually(
            lambda: self.bot_id in self.call("GET", "rooms", room, "joined_members")["joined"]
        )

    async def send(self, room, content, kind="m.room.message"):
        await self.sync()
        sent = await self.client.room_send(room, kind, content, ignore_unverified_devices=True)
        return sent.event_id

    def send_raw(self, room, content, kind="m.room.message"):
        return self.call("PUT", "rooms", room, "send", kind, uuid4().hex, body=content)["event_id"]

    async def say(self, room, text, to_bot=False, **content):
        mentions = {"user_ids": [self.bot_id]} if to_bot else {}
        return await self.send(
            room, {"msgtype": "m.text", "body": text, "m.mentions": mentions, **content}
        )

    async def react(self, room, event_id, emoji):
        relation = {"rel_type": "m.annotation", "event_id": event_id, "key": emoji}
        return await self.send(room, {"m.relates_to": relation}, "m.reaction")

    async def edit(self, room, event_id, text):
        new, relation = (
            {"msgtype": "m.text", "body": text},
            {"rel_type": "m.replace", "event_id": event_id},
        )
        await self.send(room, new | {"m.new_content": new, "m.relates_to": relation})

    def redact(self, room, event_id):
        self.call("PUT", "rooms", room, "redact", event_id, uuid4().hex, body={})

    async def upload(self, room, name, data, caption=None, **content):
        await self.sync()
        encrypt = self.client.rooms[room].encrypted
        sent, keys = await self.client.upload(io.BytesIO(data), encrypt=encrypt, filesize=len(data))
        where = {"file": keys | {"url": sent.content_uri}} if keys else {"url": sent.content_uri}
        file = {"msgtype": "m.file", "body": caption or name, "filename": name, **where}
        return await self.send(room, file | {"info": {"size": len(data)}} | content)

    async def download(self, event):
        file = event["content"]["file"]
        sealed = (await self.client.download(file["url"])).body
        return decrypt_attachment(sealed, file["key"]["k"], file["hashes"]["sha256"], file["iv"])

    async def from_bot(self, room=None):
        """The bot's readable messages in one room or all, as JSON."""
        await self.sync()
        return [
            event.source | {"room_id": name, "was_encrypted": event.decrypted}
            for name, events in self.events.items()
            for event in events.values()
            if room in (None, name)
            and event.sender == self.bot_id
            and "body" in event.source["content"]
        ]

    async def hears(self, text="", room=None, besides=()):
        async def found():
            new = [event for event in await self.from_bot(room) if event not in besides]
            return next((event for event in new if text in event["content"]["body"]), None)

        return await eventually(found)

    async def ask(self, room, text, expecting="", **how):
        """Say something, and return the bot's first fitting answer in any room."""
        before = await self.from_bot()
        await self.say(room, text, **how)
        return await self.hears(expecting, besides=before)


class Network:
    """A bot's account, and people to talk to it."""

    def __init__(self, synapse):
        self.synapse, self._members = synapse, []
        self.account = synapse.register(f"bot{uuid4().hex[:8]}")
        self.bot_id = self.account["user_id"]

    def settings(self, **changes):
        login = {"user": self.bot_id, "password": self.account["password"]}
        return {"homeserver": self.synapse.url, **login, "inviters": "@host*:localhost"} | changes

    def environment(self, **changes):
        return {f"BURBLE_MATRIX__{k.upper()}": v for k, v in self.settings(**changes).items()}

    async def member(self, name="host", account=None):
        account = account or self.synapse.register(f"{name}{uuid4().hex[:8]}")
        self._members.append(member := Member(self.synapse, account, self.bot_id))
        await member.sync()
        return member

    async def another_device(self, account):
        proof = {
            "identifier": {"type": "m.id.user", "user": account["user_id"]},
            "password": account["password"],
        }
        _, login = self.synapse.call(
            "POST", "/_matrix/client/v3/login", {"type": "m.login.password", **proof}
        )
        return await self.member(account=login)

    async def close(self):
        for member in self._members:
            await member.client.close()
