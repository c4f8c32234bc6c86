"""The operator's main jobs, in Chromium."""

import asyncio
import shutil

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from support.talk import sentences, texts

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture
def database_url():
    return None


@pytest.fixture
async def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page, errors = await browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.set_default_timeout(20_000)
        yield page
        await browser.close()
        assert not errors


async def press(page, name, role="button"):
    async with page.expect_navigation():
        await page.get_by_role(role, name=name).first.click()


async def test_a_newcomer_trains_a_file_talks_and_undoes_it(page, burble, tmp_path):
    (tmp_path / "talk.txt").write_text("\n".join(sentences(300)))
    await page.goto(burble.start("dashboard").stdout.readline())
    await expect(page.get_by_text("There are no rooms yet")).to_be_visible()
    await page.get_by_label("A text file").set_input_files(tmp_path / "talk.txt")
    await press(page, "Preview")
    await expect(page.get_by_role("status")).to_contain_text("Would learn 300", timeout=20_000)
    await press(page, "Learn")
    await press(page, "Talk to the room", "link")
    await page.keyboard.type("who plays chess?")
    await page.keyboard.press("Enter")
    await expect(page.locator(".reply")).to_contain_text("chess", timeout=20_000)
    await press(page, "Imports", "link")
    await press(page, "Undo")
    await expect(page.get_by_role("heading", name="Erase 300 messages")).to_be_visible()
    await press(page, "Erase")
    await expect(page.get_by_role("status")).to_contain_text("Erased 300 messages")


async def test_moderating_from_a_reply(site, page):
    directory = site.chat.bot.directory
    await site.chat.say("/speak chess")
    await page.goto(await site.link())
    await press(page, "lounge", "link")
    await press(page, "Replies", "link")
    await press(page, "Erase message")
    assert len(await texts(directory, "test:lounge")) == 299

    await press(page, "Playground", "link")
    await press(page, "Send")
    await press(page, "Block “")
    await expect(page.get_by_role("status")).to_contain_text("Blocked “")
    assert len((await site.chat.brain()).room.blocked.phrases) == 1

    count = sum("chess" in text for text in await texts(directory, "test:lounge"))
    await press(page, "Erase", "link")
    await page.get_by_label("Whole words").fill("chess")
    await press(page, "Count by phrase")
    await expect(page.get_by_role("heading", name=f"Erase {count} messages")).to_be_visible()
    await press(page, "Erase")
    assert len(await texts(directory, "test:lounge")) == 299 - count


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1200, "light")])
async def test_every_page_is_accessible_and_fits(site, page, width, scheme):
    await site.chat.say("/block rhubarb")
    await site.chat.say("the cat plays chess today")
    await site.chat.say("/speak chess")
    await page.set_viewport_size({"width": width, "height": 800})
    await page.emulate_media(color_scheme=scheme)

    async def check():
        results = await Axe().run(page)
        assert not results.violations_count, results.generate_report()
        assert await page.evaluate("document.documentElement.scrollWidth") <= width

    await page.goto(await site.link())
    await check()
    for tab in ("", "replies", "settings", "lists", "imports", "erase", "playground"):
        await page.goto(f"{await site.room()}/{tab}")
        await check()


async def test_the_verb_links_to_a_running_bot(site, burble):
    burble.environment["BURBLE_DATA_DIR"] = str(site.chat.bot.config.data_dir)
    burble.environment["BURBLE_MONITOR_PORT"] = site.url.rpartition(":")[2]
    link = await asyncio.to_thread(burble, "dashboard")
    assert "lounge" in await site.read(link.strip())
