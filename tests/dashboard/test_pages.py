"""What the forms do, on each database."""

import gzip
import re

import aiohttp
import pytest

from support.talk import sentences, texts


@pytest.fixture(autouse=True)
async def logged_in(site):
    await site.log_in()


async def test_a_servers_settings_and_lists_reach_its_rooms(site):
    server = f"{site.url}/dashboard/rooms/{(await site.chat.brain()).room.server_id}"
    assert "garden" in await site.read(f"{server}/")
    await site.post(f"{server}/settings/set", name="order", value="3")
    await site.post(f"{server}/lists/block", phrases="chess, moon*")
    await site.post(f"{server}/lists/ignore", user="test:bob")
    garden = await site.chat.brain("garden")
    assert garden.settings.order == 3
    assert set(garden.room.blocked.phrases) == {"chess", "moon*"}
    lists = await site.read(f"{await site.room('garden')}/lists")
    assert lists.count("on the server's list") == 3
    assert 'role="alert"' in await site.answer(f"{server}/settings/set", name="order", value="x")
    await site.post(f"{server}/settings/set", name="order", reset="reset")
    assert (await site.chat.brain("garden")).settings.order != 3


async def test_the_playground_teaches_posts_and_saves_nothing(site):
    directory, room = site.chat.bot.directory, await site.room()
    before, posts = await texts(directory, "test:lounge"), dict(site.chat.posts)
    page = await site.answer(f"{room}/playground", prompt="chess, anyone?", style="babble", order=1)
    assert "<mark" in page
    assert await texts(directory, "test:lounge") == before
    assert site.chat.posts == posts
    assert (await site.chat.brain()).settings.style == "chat"
    assert "No reply is on record" in await site.read(f"{room}/replies")
    refused = await site.answer(f"{room}/playground", prompt="hi", style="nope", order=2)
    assert 'role="alert"' in refused


async def test_a_real_reply_is_explained_by_its_sources(site):
    said = await site.chat.say("/speak chess")
    page = await site.read(f"{await site.room()}/replies")
    reply = re.search(r'<p class="bubble reply".*?>(.*?)</p>', page, re.DOTALL)[1]
    assert re.sub(r"<sup>\d+</sup>|</?mark.*?>", "", reply) == said
    assert reply.count("<mark") >= 1


async def test_a_save_holds_the_room(site):
    response = await site.post(f"{await site.room()}/imports/save")
    assert sentences(1)[0].encode() in gzip.decompress(await response.read())


async def test_rooms_are_found_and_paged(site):
    for number in range(60):
        await site.chat.say("/listen on", room=f"Room {number:02}")
    home = f"{site.url}/dashboard/"
    pages = [await site.read(f"{home}?page={number}") for number in (1, 2)]
    assert sorted(re.findall(r"Room (\d\d)", "".join(pages))) == [f"{n:02}" for n in range(60)]
    assert len(re.findall(r"Room \d\d", await site.read(f"{home}?search=room 1"))) == 10
    assert "Nothing matches" in await site.read(f"{home}?search=%25")


async def test_a_bad_upload_says_why(site):
    form = aiohttp.FormData()
    form.add_field("file", b'{"broken": ', filename="talk.json")
    page = await site.answer(f"{await site.room()}/imports/upload", form)
    assert re.search(r'role="alert">[^<]*talk\.json', page)


async def test_a_save_loads_with_its_settings(site):
    await site.chat.say("/set style babble")
    form = aiohttp.FormData()
    save = await site.post(f"{await site.room()}/imports/save")
    form.add_field("file", await save.read(), filename="save.jsonl.gz")
    url = (await site.post(f"{await site.room('garden')}/imports/upload", form)).url
    while "Load with its settings" not in await site.read(url):
        pass
    await site.post(url, verb="load")
    while "Learned 300" not in await site.read(url):
        pass
    assert (await site.chat.brain("garden")).settings.style == "babble"


async def test_the_playground_keeps_its_talk_and_style_across_a_block(site):
    talk = {"turn": "good morning", "prompt": "chess", "style": "babble", "order": 1}
    page = await site.answer(f"{await site.room()}/playground/block", phrase="the cat", **talk)
    assert "Blocked “the cat”" in page
    assert "good morning" in page
    assert "<option selected>babble" in page
