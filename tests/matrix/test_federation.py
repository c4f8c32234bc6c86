"""The bot on one Synapse, in a room of another."""

import pytest

from burble.testing.harness import eventually, serving
from burble_adapters.matrix import MatrixAdapter
from support.homeserver import federation
from support.matrix import Member, Network
from support.talk import texts


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    pytest.importorskip("synapse", reason="Synapse installs only on Linux")
    with federation(tmp_path_factory.mktemp("federation")) as both:
        yield both


async def test_history_and_encryption_cross_servers(servers, tmp_path):
    home, abroad = servers
    network = Network(home)
    host = Member(abroad, abroad.register("host"), network.bot_id)
    room = host.create(preset="public_chat")
    lines = [f"line {number}" for number in range(230)]
    ids = [host.send_raw(room, {"msgtype": "m.text", "body": line}) for line in lines]
    relation = {"rel_type": "m.replace", "event_id": ids[0]}
    new = {"msgtype": "m.text", "body": "changed"}
    host.send_raw(room, new | {"m.new_content": new, "m.relates_to": relation})
    adapter = MatrixAdapter(MatrixAdapter.settings_model(**network.settings(inviters="*")))
    async with serving(tmp_path, [adapter]) as bot:
        await eventually(lambda: bot.online)
        await host.client.room_invite(room, network.bot_id)
        await host.bot_is_in(room)
        await host.ask(room, "!train history", "Learned 230")
        assert sorted(await texts(bot.directory, f"matrix:{room}")) == sorted(
            ["changed", *lines[1:]]
        )
        await host.ask(room, "!train history", "Learned 0")
        sealed = await host.room_with_bot(encrypted=True)
        assert (await host.ask(sealed, "!settings", "listen: off"))["was_encrypted"]
    await host.client.close()


def test_init_finds_the_homeserver(servers, burble, tmp_path):
    network = Network(servers[0])
    burble.environment["SSL_CERT_FILE"] = str(servers[0].authority)
    answers = ["n", "y", network.bot_id, "", network.account["password"], "*"]
    burble("init", input="\n".join(answers))
    assert f'homeserver = "{servers[0].url}"' in (tmp_path / "burble.toml").read_text()
