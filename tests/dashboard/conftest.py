from dataclasses import dataclass

import aiohttp
import pytest

from burble.runtime.web import web_server
from burble.testing.chat import Chat
from support.talk import sentences


@dataclass
class Site:
    chat: Chat
    url: str
    client: aiohttp.ClientSession

    async def link(self):
        return f"{self.url}/login?code={await self.chat.bot.logins.new_code()}"

    async def log_in(self):
        assert (await self.client.get(await self.link())).status == 200

    async def room(self, name="lounge"):
        return f"{self.url}/dashboard/rooms/{(await self.chat.brain(name)).room.id}"

    async def read(self, url):
        response = await self.client.get(url)
        assert response.status == 200
        return await response.text()

    async def post(self, url, form=None, /, **fields):
        return await self.client.post(url, data=form or fields, headers={"Origin": self.url})

    async def answer(self, url, form=None, /, **fields):
        return await (await self.post(url, form, **fields)).text()


@pytest.fixture
async def site(chat):
    """A bot with a lounge and a garden on one server. The lounge has learned some talk."""
    chat.servers = {"lounge": "town", "garden": "town"}
    await chat.say("/listen on", room="garden")
    await chat.say("/train file", file=("talk.txt", "\n".join(sentences(300)).encode()))
    jar = aiohttp.CookieJar(unsafe=True)  # which keeps cookies of an IP address
    async with web_server(chat.bot, 0) as port, aiohttp.ClientSession(cookie_jar=jar) as client:
        yield Site(chat, f"http://127.0.0.1:{port}", client)
