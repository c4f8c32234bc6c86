"""The dashboard is closed to all but the operator."""

import re

import aiohttp
import pytest
from pydantic import HttpUrl

from burble.runtime.web import web_server
from support.talk import texts

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def database_url():
    return None


async def test_nothing_but_health_and_metrics_is_open(site):
    room = await site.room()
    for path in ("/", "/dashboard/", "/dashboard/static/style.css", "/health/../dashboard/", "/x"):
        assert (await site.client.get(site.url + path)).status == 401
    assert (await site.post(f"{room}/lists/block", phrases="chess")).status == 401
    assert not (await site.chat.brain()).room.blocked.phrases
    for path in ("/health", "/metrics"):
        assert (await site.client.get(site.url + path)).status == 200


async def test_a_link_works_once_and_expires(site):
    used, late = await site.link(), await site.link()
    assert (await site.client.get(used)).status == 200
    assert (await site.client.get(used)).status == 401
    await site.chat.advance(minutes=11)
    assert (await site.client.get(late)).status == 401
    assert (await site.client.get(f"{site.url}/login?code=")).status == 401


async def test_logins_end(site):
    async def status_after(minutes, **headers):
        await site.chat.advance(minutes=minutes)
        return (await site.client.get(f"{site.url}/dashboard/", headers=headers)).status

    await site.log_in()
    assert [await status_after(50) for _ in range(15)] == [200] * 14 + [401]
    await site.log_in()
    polling = {"Sec-Fetch-Dest": "empty"}
    assert [await status_after(40, **polling) for _ in range(2)] == [200, 401]
    await site.log_in()
    [cookie] = site.client.cookie_jar
    await site.post(f"{site.url}/logout")
    assert await status_after(0, Cookie=f"{cookie.key}={cookie.value}") == 401


async def test_forged_requests_and_foreign_hosts_are_refused(site):
    await site.log_in()
    url = f"{await site.room()}/lists/block"
    for origin in (None, "null", "http://example.org", "http://127.0.0.1:1"):
        headers = {"Origin": origin} if origin else {}
        assert (await site.client.post(url, data={"phrases": "x"}, headers=headers)).status == 403
    assert not (await site.chat.brain()).room.blocked.phrases
    for host in ("example.org", "localhost.example.org", "[", ""):
        response = await site.client.get(await site.link(), headers={"Host": host})
        assert response.status == 403
    response = await site.client.get(f"{site.url}/dashboard/")
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


async def test_members_words_and_names_are_text(site):
    await site.log_in()
    await site.chat.say("/listen on", room=MARKUP)
    await site.chat.say(f"so {MARKUP} yes", by=MARKUP, room=MARKUP)
    await site.chat.say("/speak", room=MARKUP)
    room = await site.room(MARKUP)
    form = aiohttp.FormData(quote_fields=False)
    form.add_field("file", MARKUP.encode(), filename="<img>.txt")
    pages = [
        await site.answer(f"{room}/playground", prompt=MARKUP, style="chat", order="2"),
        await site.answer(f"{room}/imports/upload", form),
        await site.answer(f"{room}/lists/ignore", user=f"test:{MARKUP}"),
        await site.answer(f"{room}/erase/forget", user=f"test:{MARKUP}"),
        await site.read(f"{room}/replies"),
        await site.read(f"{room}/"),
        await site.read(f"{site.url}/dashboard/"),
    ]
    for page in pages:
        assert "&lt;img" in page
        assert not re.search(r"<img(?! src=\"/dashboard/static/icon)", page)


async def test_direct_chats_are_only_counted(site):
    await site.log_in()
    await site.chat.say("/listen on", by="bob", room="@bob")
    await site.chat.say("my diary says hello", by="bob", room="@bob")
    overview = await site.read(f"{site.url}/dashboard/")
    assert "<dt>Direct chats</dt><dd>1</dd>" in overview
    assert "bob" not in overview
    room = await site.room("@bob")
    for tab in ("", "replies", "playground", "imports"):
        assert (await site.client.get(f"{room}/{tab}")).status == 404
    assert (await site.post(f"{room}/imports/save")).status == 404
    lounge = await site.room()
    await site.post(f"{lounge}/replies/forget", room="test:@bob", id=site.chat.last_id)
    assert await texts(site.chat.bot.directory, "test:@bob") == ["my diary says hello"]


async def test_changes_are_logged_without_their_words(site, caplog):
    await site.log_in()
    caplog.set_level("INFO", "burble")
    await site.post(f"{await site.room()}/lists/block", phrases="rhubarb")
    await site.post(f"{await site.room()}/erase/forget", phrase="chess")  # which only counts
    assert re.findall("The operator .*", caplog.text) == ["The operator ran block in test:lounge"]
    assert "rhubarb" not in caplog.text


async def test_behind_a_proxy(conversation):
    chat = await conversation(dashboard_url=HttpUrl("https://Bot.example:443"))
    async with web_server(chat.bot, 0) as port, aiohttp.ClientSession() as client:
        link = f"http://127.0.0.1:{port}/login?code={await chat.bot.logins.new_code()}"
        response = await client.get(link, headers={"Host": "bot.example"}, allow_redirects=False)
    assert response.status == 303
    assert "Secure" in response.headers["Set-Cookie"]
