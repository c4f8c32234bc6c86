"""A proxy, a key server or a token that fails, before a real Synapse."""

import pytest

from burble.testing.harness import eventually
from burble_adapters.matrix import homeserver
from support.proxy import proxy_to


@pytest.fixture
async def proxy(synapse, monkeypatch):
    monkeypatch.setattr(homeserver, "_PAUSES", (0.01, 0.01))
    monkeypatch.setattr("burble.runtime.running._FIRST_BACKOFF", 0.05)
    async with proxy_to(synapse.url) as proxy:
        yield proxy


def sessions(host, room):
    said = host.events[room].values()
    return {e.session_id for e in said if e.sender == host.bot_id and hasattr(e, "body")}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/keys/query", {"device_keys": {}, "failures": {"localhost": {"status": 503}}}),
        ("/keys/claim", {"one_time_keys": {}, "failures": {}}),
    ],
)
async def test_a_failed_key_exchange_is_made_up_for(online, proxy, host, path, body, caplog):
    async with online(homeserver=proxy.url) as bot:
        room = await host.room_with_bot(encrypted=True)
        proxy.answers[path] = 200, body
        host.send_raw(room, {"msgtype": "m.text", "body": "!help"})
        await eventually(lambda: proxy.answered)
        await bot.dispatcher.drain()
        proxy.answers.clear()
        host.send_raw(room, {"msgtype": "m.text", "body": "!settings"})
        assert (await host.hears("listen: off"))["was_encrypted"]
    assert "devices" in caplog.text


async def test_a_rooms_rotation_is_kept(bot, host):
    for limit, expected in [({"rotation_period_msgs": 2}, 2), ({"rotation_period_ms": 1}, 4)]:
        room = await host.room_with_bot()
        host.set_state(room, "m.room.encryption", {"algorithm": "m.megolm.v1.aes-sha2", **limit})
        for _ in range(4):
            await host.ask(room, "!settings")
        assert len(sessions(host, room)) == expected


async def test_the_fallback_key_serves_while_the_bot_is_away(online, host, network):
    def claim():
        wanted = {host.bot_id: {device: "signed_curve25519"}}
        answer = host.call("POST", "keys", "claim", body={"one_time_keys": wanted})
        return next(iter(answer["one_time_keys"][host.bot_id][device].values()))

    guest = await network.member("guest")
    async with online():
        room = await host.room_with_bot(encrypted=True, others=[guest])
        await host.ask(room, "!listen on", "I am listening")
        listed = host.call("POST", "keys", "query", body={"device_keys": {host.bot_id: []}})
        [device] = listed["device_keys"][host.bot_id]
    used = next(key for key in iter(claim, None) if key.get("fallback"))
    phone = await network.another_device(guest.account)
    await phone.say(room, "through the fallback key")
    async with online() as bot:
        await bot.comes_to_hold(room, ["through the fallback key"])
    assert next(key for key in iter(claim, None) if key.get("fallback")) != used


@pytest.mark.parametrize(
    "answer",
    [
        (404, "<html>no backend</html>"),
        (403, "blocked"),
        (200, "<html>maintenance</html>"),
        (404, {"errcode": "M_UNRECOGNIZED"}),
        (401, {"errcode": "M_USER_LOCKED", "soft_logout": True}),
    ],
)
async def test_only_a_definite_refusal_is_final(online, proxy, host, answer):
    async with online(homeserver=proxy.url) as bot:
        room = await host.room_with_bot()
        proxy.answers[""] = answer
        await host.say(room, "wake its sync")
        await eventually(lambda: bot.counts["adapter_restarts"] > 1)
        proxy.answers.clear()
        await eventually(lambda: bot.online)
        assert await host.ask(room, "!settings", "listen: off")


async def test_the_password_takes_over_from_a_dead_token(online, host, network, proxy):
    async with online(token=network.account["access_token"]) as bot:
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!help")
        network.synapse.call(
            "POST", "/_matrix/client/v3/logout", {}, network.account["access_token"]
        )
        await host.say(room, "wake its sync")
        await eventually(lambda: bot.counts["adapter_restarts"] and bot.online)
        assert (await host.ask(room, "!settings", "listen"))["was_encrypted"]


async def test_the_address_for_approving_an_identity_is_shown(online, proxy, caplog):
    url = "https://account.example.org/?action=org.matrix.cross_signing_reset"
    challenge = {"session": "dummy", "flows": [{"stages": ["m.oauth"]}]}
    proxy.answers["/device_signing/upload"] = 401, challenge | {"params": {"m.oauth": {"url": url}}}
    async with online(homeserver=proxy.url):
        assert f"Open {url}" in caplog.text and proxy.answered == 1
