"""Just enough of Discord's API and gateway, on loopback, for unmodified discord.py."""

import json
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from itertools import count

import yarl
from aiohttp import web
from discord.gateway import DiscordWebSocket

import discord
from burble_adapters.discord import DiscordAdapter
from support.postgres import free_port

BOT, MEMBER, CHANNEL = "11", "12", "20"
GUILD = str(1 << 22)  # on shard 1 of 2
TOKEN = "good-token"
EVERYONE = discord.Permissions(274878008320)


def adapter(**settings):
    return DiscordAdapter(DiscordAdapter.settings_model(**{"token": TOKEN} | settings))


def user(id_):
    return {
        "id": id_,
        "username": f"user{id_}",
        "discriminator": "0",
        "avatar": None,
        "bot": id_ == BOT,
    }


def member(id_):
    return {"user": user(id_), "roles": [], "joined_at": "2024-01-01T00:00:00+00:00", "flags": 0}


def reply(body, status=200, **headers):
    # discord.py takes a body for JSON only if its type has no charset.
    headers |= {"Content-Type": "application/json"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class FakeDiscord:
    def __init__(self):
        self.url = f"http://127.0.0.1:{free_port()}"
        self.history, self.posted, self.requests, self.gateway_ops = [], [], [], []
        self.faults = defaultdict(list)  # by the end of a path: statuses to answer with first
        self.has_intent, self.guild_state, self.permissions, self.shards = (
            True,
            "joined",
            EVERYONE,
            1,
        )
        self.account, self.socket, self._sequence, self._ids = BOT, None, count(1), count()
        self.sockets, self.commands, self.sessions_left = {}, [], 1000

    @asynccontextmanager
    async def serving(self, monkeypatch):
        monkeypatch.setattr(discord.http.Route, "BASE", f"{self.url}/api")
        monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(self._gateway_url))
        app = web.Application()
        app.add_routes(
            [web.get("/gateway", self._gateway), web.route("*", "/api/{path:.*}", self._api)]
        )
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", yarl.URL(self.url).port).start()
        try:
            yield self
        finally:
            await runner.cleanup()

    def new_id(self):
        return str(discord.utils.time_snowflake(datetime.now(UTC)) + next(self._ids))

    def message(self, text, author=MEMBER, **more):
        empty = {key: [] for key in ("attachments", "embeds", "mentions", "mention_roles")}
        flags = {"tts": False, "pinned": False, "mention_everyone": False, "type": 0}
        where = {"id": self.new_id(), "channel_id": CHANNEL, "guild_id": GUILD}
        when = {"timestamp": datetime.now(UTC).isoformat(), "edited_timestamp": None}
        return empty | flags | where | when | {"content": text, "author": user(author)} | more

    async def dispatch(self, kind, data):
        await self.socket.send_json({"op": 0, "t": kind, "s": next(self._sequence), "d": data})

    async def mention(self, text):
        await self.dispatch(
            "MESSAGE_CREATE", self.message(f"<@{BOT}> {text}", mentions=[user(BOT)])
        )

    async def slash(self, name, subcommand=None, **options):
        given = [{"type": 3, "name": key, "value": value} for key, value in options.items()]
        data = {
            "id": "1",
            "name": name,
            "type": 1,
            "options": [{"type": 1, "name": subcommand, "options": given}] if subcommand else given,
        }
        invoker = member(MEMBER) | {
            "permissions": str(discord.Permissions(manage_messages=True).value)
        }
        interaction = {
            "id": self.new_id(),
            "application_id": BOT,
            "type": 2,
            "token": "t",
            "version": 1,
        }
        where = {"guild_id": GUILD, "channel": self._channel, "attachment_size_limit": 10 << 20}
        await self.dispatch(
            "INTERACTION_CREATE", interaction | where | {"data": data, "member": invoker}
        )

    @property
    def _gateway_url(self):
        return f"{self.url.replace('http', 'ws')}/gateway"

    @property
    def _channel(self):
        return {
            "id": CHANNEL,
            "type": 0,
            "name": "general",
            "position": 0,
            "permission_overwrites": [],
        }

    def guild(self):
        role = {
            "id": GUILD,
            "name": "@everyone",
            "permissions": str(self.permissions.value),
            "position": 0,
        }
        inside = {"roles": [role], "channels": [self._channel], "members": [member(self.account)]}
        return {
            "id": GUILD,
            "name": "Server",
            "owner_id": "1",
            "member_count": 2,
            "unavailable": False,
            **inside,
        }

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
        async for frame in socket:
            packet = frame.json()
            self.gateway_ops.append(packet)
            if packet["op"] == 1:
                await socket.send_json({"op": 11})
            elif packet["op"] == 2 and not self.has_intent:
                await socket.close(code=4014)
            elif packet["op"] == 2:
                self.socket = self.sockets[packet["d"]["shard"][0]] = socket
                await self._ready(packet["d"]["shard"])
            elif packet["op"] == 6:
                self.socket = socket
                await self.dispatch("RESUMED", {})
        return socket

    async def _ready(self, shard):
        listed = self.guild_state != "removed" and (int(GUILD) >> 22) % shard[1] == shard[0]
        session = {"session_id": "s", "resume_gateway_url": self._gateway_url, "shard": shard}
        guilds = [{"id": GUILD, "unavailable": True}] * listed
        await self.dispatch(
            "READY", {"v": 10, "user": user(self.account), "guilds": guilds, **session}
        )
        if listed and self.guild_state == "joined":
            await self.dispatch("GUILD_CREATE", self.guild())

    async def intercept(self, request):
        """A test replaces this to answer a request itself."""

    async def _api(self, request):
        path = request.match_info["path"]
        self.requests.append((request.method, path))
        if (
            not path.startswith(("webhooks", "interactions"))
            and request.headers["Authorization"] != f"Bot {TOKEN}"
        ):
            return reply({"message": "401: Unauthorized", "code": 0}, 401)
        if (intercepted := await self.intercept(request)) is not None:
            return intercepted
        for ending, statuses in self.faults.items():
            if path.endswith(ending) and statuses:
                status = statuses.pop(0)
                code = 50027 if status == 401 else 0
                return reply(
                    {"retry_after": 0.05, "code": code, "message": "no"}, status, Via="1.1 fake"
                )
        if request.method in ("POST", "PATCH") and path.startswith(("channels", "webhooks")):
            self.posted.append(body := await request.json() | {"path": path})
            return reply(self.message(body["content"], BOT))
        if path.endswith("/messages/1"):
            may_read = self.permissions.read_message_history
            code, status = (10008, 404) if may_read else (50001, 403)
            return reply({"code": code, "message": "no"}, status)
        if path.endswith("/commands"):
            self.commands = await request.json()
        return reply(self._answer(path, request.query))

    def _answer(self, path, query):
        if path.endswith("/messages"):
            before = int(query.get("before", 1 << 63))
            return [m for m in reversed(self.history) if int(m["id"]) < before][
                : int(query["limit"])
            ]
        if path.endswith("/callback"):
            return {"interaction": {"id": path.split("/")[1], "type": 2}}
        application = {
            "id": self.account,
            "name": "b",
            "description": "",
            "icon": None,
            "verify_key": "",
        }
        application |= {"bot_public": True, "bot_require_code_grant": False, "owner": user(MEMBER)}
        limit = {
            "total": 1000,
            "remaining": self.sessions_left,
            "reset_after": 60_000,
            "max_concurrency": 1,
        }
        listed = {"id": GUILD, "name": "Server", "permissions": str(self.permissions.value)}
        return {
            "users/@me": user(self.account),
            "users/@me/guilds": [] if "after" in query else [listed],
            "oauth2/applications/@me": application | {"flags": self.has_intent << 19},
            "gateway/bot": {
                "url": self._gateway_url,
                "shards": self.shards,
                "session_start_limit": limit,
            },
            f"applications/{self.account}/commands": [],
            f"guilds/{GUILD}/members/{MEMBER}": member(MEMBER),
            f"channels/{CHANNEL}/threads/archived/public": {"threads": [], "has_more": False},
        }[path]
