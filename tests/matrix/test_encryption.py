"""Keys, devices and logins, on a real Synapse."""

import asyncio

import pytest
from nio import Api
from vodozemac import Ed25519PublicKey, Ed25519Signature

from burble import ConfigError
from burble.brain.directory import Directory
from burble.config import Config
from burble.runtime.running import until_stopped
from burble.runtime.runtime import Runtime
from burble.testing.harness import eventually
from burble_adapters.matrix import MatrixAdapter
from support.matrix import ENCRYPTION
from support.proxy import proxy_to


def published(host):
    return host.call("POST", "keys", "query", body={"device_keys": {host.bot_id: []}})


def verify(signed, signer, user):
    [(name, key)] = signer["keys"].items()
    bare = {k: v for k, v in signed.items() if k not in ("signatures", "unsigned")}
    signature = Ed25519Signature.from_base64(signed["signatures"][user][name])
    Ed25519PublicKey.from_base64(key).verify_signature(
        Api.to_canonical_json(bare).encode(), signature
    )


async def test_the_device_is_kept_and_cross_signed(online, host, tmp_path):
    async with online():
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!help")
    async with online():
        assert (await host.ask(room, "!help"))["was_encrypted"]
    keys, user = published(host), host.bot_id
    [device] = keys["device_keys"][user].values()
    verify(device, keys["self_signing_keys"][user], user)
    verify(keys["self_signing_keys"][user], keys["master_keys"][user], user)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "adapters").rglob("*")} == {0}


async def test_another_identity_is_replaced_only_when_asked(online, host, tmp_path, caplog):
    async with online(tmp_path / "first"):
        master = published(host)["master_keys"]
    async with online(tmp_path / "second"):
        assert published(host)["master_keys"] == master and "replace_identity" in caplog.text
    async with online(tmp_path / "second", replace_identity=True):
        assert published(host)["master_keys"] != master


async def test_a_members_new_device_can_read_and_be_read(bot, host, network, room):
    phone = await network.another_device(host.account)
    assert (await phone.ask(room, "!settings", "listen: on"))["was_encrypted"]


async def test_whoever_has_left_gets_no_later_key(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(encrypted=True, others=[guest])
    await host.ask(room, "!help")
    await guest.client.room_leave(room)
    await host.ask(room, "!settings")
    assert (
        len(
            {
                event.session_id
                for event in host.events[room].values()
                if event.decrypted and event.sender == host.bot_id
            }
        )
        == 2
    )


async def test_one_time_keys_are_refilled_from_zero(online, host):
    def claim():
        wanted = {host.bot_id: {device: "signed_curve25519"}}
        return "fallback" not in str(
            host.call("POST", "keys", "claim", body={"one_time_keys": wanted})
        )

    async with online():
        [device] = published(host)["device_keys"][host.bot_id]
    while claim():
        pass
    async with online():
        assert await eventually(claim)


async def test_an_event_whose_key_comes_late_is_learned_even_after_a_restart(online, host):
    async with online() as bot:
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!listen on", "I am listening")
        olm = host.client.olm
        [(_, key_messages)] = olm.share_group_session_parallel(room, [host.bot_id], True)
        olm.outbound_group_sessions[room].shared = True
        sealed = olm.group_encrypt(
            room, {"type": "m.room.message", "content": {"msgtype": "m.text", "body": "late"}}
        )
        del sealed["sender_key"], sealed["device_id"]  # both are optional now
        original = host.send_raw(room, sealed, "m.room.encrypted")
        del olm.outbound_group_sessions[room]  # so the edit's key does arrive
        relation = {"m.relates_to": {"rel_type": "m.replace", "event_id": original}}
        await host.say(room, "* edited", **relation, **{"m.new_content": {"body": "edited"}})
        await eventually(lambda: bot.recall(f"matrix unreadable {host.bot_id}"))
    async with online() as bot:
        host.call("PUT", "sendToDevice", "m.room.encrypted", "late", body=key_messages)
        assert await bot.comes_to_hold(room, ["edited"])


async def test_nothing_is_sent_in_the_clear_once_encryption_is_on(bot, host):
    room = await host.room_with_bot()
    await host.ask(room, "!help")
    host.set_state(room, ENCRYPTION["type"], ENCRYPTION["content"])
    await bot.outbox.notify(f"matrix:{room}", "before any sync")
    assert (await host.hears("before any sync"))["was_encrypted"]


async def test_a_token_logs_in_but_not_over_another_clients_keys(online, host, network, tmp_path):
    settings = {"password": None, "token": network.account["access_token"]}
    async with online(**settings):
        assert await host.ask(await host.room_with_bot(encrypted=True), "!help")
    with pytest.raises(ConfigError, match="keys that are not in the data folder"):
        await run_until_refused(network.settings(**settings))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"password": "wrong"}, "matrix.password"),
        ({"token": "wrong", "password": None}, "matrix.token"),
    ],
)
async def test_bad_credentials_stop_it_with_the_cause(network, settings, cause):
    with pytest.raises(ConfigError, match=cause):
        await run_until_refused(network.settings(**settings))


async def test_it_logs_in_again_after_being_logged_out(online, host, network):
    async with online() as bot:
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!help")
        network.synapse.call(
            "POST", "/_matrix/client/v3/logout/all", {}, network.account["access_token"]
        )
        await host.say(room, "wake its sync")
        await eventually(lambda: bot.counts["adapter_restarts"] and bot.online)
        assert (await host.ask(room, "!settings", "listen"))["was_encrypted"]


async def run_until_refused(settings):
    async with Directory.open(Config()) as directory:
        adapter = MatrixAdapter(MatrixAdapter.settings_model(**settings))
        await until_stopped(Runtime(directory, [adapter]), asyncio.Event())


async def test_one_persons_failure_does_not_cut_off_their_server(online, synapse, host):
    listed = host.call("POST", "keys", "query", body={"device_keys": {host.id: []}})
    async with proxy_to(synapse.url) as proxy, online(homeserver=proxy.url):
        room = await host.room_with_bot(encrypted=True)
        proxy.answers["keys/query"] = 200, listed | {"failures": {"localhost": {"status": 503}}}
        assert await host.ask(room, "!settings", "listen")


async def test_a_device_that_was_missing_from_one_listing_comes_back(online, synapse, host):
    async with proxy_to(synapse.url) as proxy:
        async with online(homeserver=proxy.url):
            room = await host.room_with_bot(encrypted=True)
            await host.ask(room, "!settings", "listen")
        async with online(homeserver=proxy.url):
            proxy.answers["keys/query"] = 200, {"device_keys": {host.id: {}}}
            await host.say(room, "!help")
            await eventually(lambda: proxy.answered)
        proxy.answers.clear()
        async with online(homeserver=proxy.url):
            assert await host.ask(room, "!stats", "Nothing")


async def test_a_newcomers_failed_key_exchange_holds_up_nobody(
    online, synapse, host, network, monkeypatch
):
    monkeypatch.setattr("burble_adapters.matrix.homeserver._PAUSES", (0.01,))
    async with proxy_to(synapse.url) as proxy, online(homeserver=proxy.url):
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!settings", "listen")
        newcomer = await network.member("new")
        await host.client.room_invite(room, newcomer.id)
        await newcomer.client.join(room)
        await host.sync()
        proxy.answers["keys/claim"] = 504, "Gateway Timeout"
        assert await host.ask(room, "!stats", "Nothing")
