"""The verbs that speak from a room, describe it, or change its settings."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

from burble.cli.common import (
    asynchronous,
    brain_in,
    confirm,
    json_option,
    opened,
    opened_room,
    room_option,
    seed_option,
    yes_option,
)
from burble.errors import NothingToSayError
from burble.runtime.interpreter import tune_for_serving

_AT_ONCE = 1000  # sentences


@click.command()
@click.argument("topic", nargs=-1)
@click.option("-n", "count", type=click.IntRange(0), default=1, help="How many sentences.")
@click.option("--style", metavar="NAME", help="Another style than the room's.")
@click.option("--start", default="", metavar="WORDS", help="Its first words.")
@click.option("--min-length", type=int, default=0, help="At least so many characters.")
@click.option("--max-length", type=int, help="At most so many characters.")
@room_option
@seed_option
@asynchronous
async def speak(
    topic: tuple[str, ...],
    count: int,
    style: str | None,
    room: str,
    random_seed: int | None,
    **how: Any,
) -> None:
    """Print new sentences, on a topic if you give one."""
    from burble.markov.wanted import ANYTHING, Wanted

    wanted = Wanted(**how)
    async with opened(random_seed) as directory:
        brain = await brain_in(directory, room, with_plugins=style is not None)
        while count:
            sentences = await directory.speech.sentences(
                brain.room, min(count, _AT_ONCE), " ".join(topic), style, wanted=wanted
            )
            if not sentences and brain.room.size and wanted != ANYTHING:
                raise NothingToSayError(f"The room {room} has nothing new to say that fits.")
            if not sentences:
                raise NothingToSayError(_knows_too_little(room))
            click.echo("\n".join(sentence.text for sentence in sentences))
            count -= len(sentences)


@click.command()
@room_option
@seed_option
@asynchronous
async def reply(room: str, random_seed: int | None) -> None:
    """Answer each line of standard input with one line. Learns nothing."""
    from burble.brain.conversation import Conversation

    async with opened(random_seed) as directory:
        brain = await brain_in(directory, room)
        if not brain.room.size and not await brain.links.linked():
            click.echo(_knows_too_little(room), err=True)
        tune_for_serving()
        talk = Conversation()
        for line in map(str.strip, sys.stdin):
            # Lines need not belong together, so only a quoting style carries context between them.
            earlier = talk.texts() if brain.style.quotes else []
            said = await directory.speech.reply(brain.room, line, earlier, talk.recent)
            talk.hear(None, line)
            if said:
                talk.say(None, said.text)
            click.echo(said.text if said else "")


@click.command("set")
@click.argument("name")
@click.argument("value", nargs=-1, required=True)
@room_option
@yes_option
@asynchronous
async def change(name: str, value: tuple[str, ...], room: str, yes: bool) -> None:
    """Change a setting, or with the value reset inherit it."""
    from burble.types.settings import RoomSettings

    changes = {name: " ".join(value)}
    async with opened() as directory:
        needs_plugins = name.lower() not in RoomSettings.model_fields.keys() - {
            "retention",
            "style",
        }
        brain = await brain_in(directory, room, needs_plugins, create=True, or_server=True)
        if expiring := await brain.expiring(changes):
            confirm(f"That erases {expiring} from {room}, for good. Go on?", yes)
        click.echo("\n".join(await brain.set(changes)))
        if not brain.room.is_server:
            await directory.speech.prepare(brain.room)


@click.command()
@room_option
@json_option
@asynchronous
async def settings(room: str, as_json: bool) -> None:
    """Show a room's settings, and where each comes from."""
    async with opened_room(room, with_plugins=True, or_server=True) as brain:
        listed = brain.explained()
    if as_json:
        click.echo(json.dumps({setting.name: setting.value for setting in listed}))
    else:
        click.echo("\n".join(f"{each.name}: {each.value} ({each.source})" for each in listed))


@click.command()
@room_option
@json_option
@asynchronous
async def stats(room: str, as_json: bool) -> None:
    """Show how much a room knows."""
    async with opened_room(room) as brain:
        numbers = await brain.stats()
    click.echo(json.dumps(asdict(numbers), default=str) if as_json else numbers.describe())


@click.command()
@asynchronous
async def rooms() -> None:
    """List the rooms."""
    from burble.cli.naming import labels
    from burble.types.record import counted

    async with opened() as directory:
        used = [room for room in await directory.rooms(with_servers=True) if not room.is_unused]
    label = labels(used)
    for room in sorted(used, key=lambda room: label[room.id].casefold()):
        state = "left" if room.left_at else "listening" if room.settings.listen else "not listening"
        size = "server" if room.is_server else counted(room.size, "message")
        click.echo(
            "\t".join([label[room.id], size, state, *([] if room.is_local else [room.name])])
        )
    if not used:
        click.echo("There are no rooms yet.", err=True)


def _knows_too_little(room: str) -> str:
    return f"The room {room} knows too little to say anything. Teach it with burble train FILE."
