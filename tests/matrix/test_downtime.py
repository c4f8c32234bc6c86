"""Stopping, crashing and moving, on a real Synapse."""

import signal

from burble.testing.harness import eventually, serving
from burble_adapters.matrix.adapter import MatrixAdapter
from support.talk import texts


async def test_a_gap_is_filled_but_nothing_old_is_answered_or_run(online, host):
    async with online():
        room = await host.room_with_bot(encrypted=True)
        await host.ask(room, "!listen on", "I am listening")
    before = await host.from_bot()
    await host.say(room, "!set order 5")
    lines = [f"line {number}" for number in range(70)]
    for line in lines:
        await host.say(room, line, to_bot=True)
    async with online() as bot:
        await bot.comes_to_hold(room, lines)
        await host.ask(room, "!settings", "order: 2")
        assert len(await host.from_bot()) == len(before) + 1


async def test_removal_while_offline_counts_and_an_invitation_undoes_it(online, host):
    async def left():
        return (await bot.directory.existing(f"matrix:{room}")).left_at

    async with online():
        room = await host.room_with_bot()
        await host.ask(room, "!listen on", "I am listening")
    for number in range(60):
        host.send_raw(room, {"msgtype": "m.text", "body": f"line {number}"})
    await host.client.room_kick(room, host.bot_id)
    await host.say(room, "said behind its back")
    async with online() as bot:
        await eventually(left)
        await host.client.room_invite(room, host.bot_id)
        await host.bot_is_in(room)
        await host.ask(room, "!settings", "listen: on")
        assert not await left()
        assert "said behind its back" not in await texts(bot.directory, f"matrix:{room}")


async def started(burble):
    process = burble.start("run")
    await eventually(lambda: "Connected to matrix" in process.log())
    return process


async def test_kill_loses_nothing_and_a_standby_takes_over(burble, network, host, database_url):
    burble.environment = network.environment()
    burble.use(database_url)
    first = await started(burble)
    second = burble.start("run")
    room = await host.room_with_bot(encrypted=True)
    await host.ask(room, "!listen on", "I am listening")
    await eventually(lambda: "standing by" in second.log())
    for number in range(30):
        await host.say(room, f"line {number}")
        if number == 15:
            first.kill()
    await eventually(lambda: "Connected to matrix" in second.log())
    await host.ask(room, "!stats", "30 messages")
    second.send_signal(signal.SIGTERM)
    assert second.wait(30) == 0
    assert "line 1" not in second.log() and network.account["password"] not in second.log()


async def test_init_doctor_and_a_restored_backup(burble, network, host, tmp_path):
    name = network.bot_id[1:].partition(":")[0]  # which gives no server to ask for its address
    answers = ["n", "y", name, network.synapse.url, network.account["password"], "@host*:localhost"]
    assert "Wrote burble.toml" in burble("init", input="\n".join(answers))
    running = await started(burble)
    room = await host.room_with_bot(encrypted=True)
    await host.ask(room, "!listen on", "I am listening")
    await host.ask(room, "before the backup", to_bot=True)
    assert "cross-signed" in burble("doctor")
    burble("backup", "all.zip")
    running.terminate()
    running.wait(30)
    await host.say(room, "under the old key")
    burble.environment["BURBLE_DATA_DIR"] = str(tmp_path / "elsewhere")
    burble("restore", "all.zip")
    await started(burble)
    assert (await host.ask(room, "!stats", "2 messages"))["was_encrypted"]


async def test_a_rejoin_replays_nothing(bot, host):
    room = await host.room_with_bot()
    await host.ask(room, "!listen on", "I am listening")
    host.call("POST", "rooms", room, "kick", body={"user_id": host.bot_id})
    await host.say(room, "said while it was out")
    host.call("POST", "rooms", room, "invite", body={"user_id": host.bot_id})
    await host.bot_is_in(room)
    await host.say(room, "said afterwards")
    await bot.comes_to_hold(room, ["said afterwards"])


async def test_two_spellings_of_an_account_share_its_lock(online, network, caplog):
    async with online() as first:
        settings = network.settings(user=network.bot_id[1:].partition(":")[0])
        other = MatrixAdapter(MatrixAdapter.settings_model(**settings))
        async with serving(first.config.data_dir, [other]) as second:
            await eventually(lambda: "standing by" in caplog.text)
            assert not second.online


async def test_an_opt_out_during_downtime_holds(online, host):
    async with online():
        room = await host.room_with_bot()
        await host.ask(room, "!listen on", "I am listening")
    for text in ("before", "!listen off", "!privacy opt-out", "afterwards"):
        await host.say(room, text)
    async with online() as bot:
        await host.hears("learn nothing more")
        await host.ask(room, "!settings", "listen: on")
        assert await bot.comes_to_hold(room, ["before"])
