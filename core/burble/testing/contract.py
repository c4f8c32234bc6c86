"""What every adapter must do. Subclass AdapterContract, and give it a `stage` fixture."""

from abc import ABC, abstractmethod

import pytest

from burble.runtime.runtime import Runtime
from burble.sdk.commands import Role
from burble.sdk.context import Context
from burble.sdk.plugin import Plugin
from burble.testing.harness import eventually
from burble.types.events import Message, Reaction
from burble.types.markdown import Card, Markdown
from burble.types.reply import Button, Reply

probe = Plugin(uses=["cards"])  # the stage's bot must load this
_LONG = " ".join(f"w{number}é" for number in range(900))


@probe.command("probe echo")
async def _echo(ctx: Context, text: str) -> str:
    """Repeat the argument."""
    return f"echo [{text}]"


@probe.command("probe long")
async def _long(ctx: Context) -> str:
    """Say more than fits into one message."""
    return f"{_LONG} end"


@probe.command("probe guarded", role=Role.MODERATOR)
async def _guarded(ctx: Context) -> str:
    """Only for moderators."""
    return "let in"


@probe.command("probe secret", private=True)
async def _secret(ctx: Context) -> str:
    """Answer privately."""
    return "for you alone"


@probe.command("probe format")
async def _format(ctx: Context) -> Card:
    """Show a card."""
    return Card("a title", Markdown("**bold** {}", "<b>kept</b>"), {"a field": "its value"})


@probe.button
async def _pressed(ctx: Context, which: str) -> str:
    return f"pressed {which}"


@probe.command("probe buttons")
async def _buttons(ctx: Context) -> Reply:
    """Offer a choice."""
    return Reply("choose", buttons=[Button(side, _pressed, side) for side in ("left", "right")])


@probe.command("probe ask")
async def _ask(ctx: Context) -> str:
    """Hold a dialog."""
    return f"answered [{await ctx.ask('well?')}]"


@probe.command("probe acts")
async def _acts(ctx: Context) -> str:
    """Try what a platform may lack. Each call says whether it worked."""
    async with ctx.typing():
        first, second = await ctx.say("first draft") or "", await ctx.say("short-lived") or ""
    await ctx.edit(first, "second draft")
    worked = [await ctx.react(first, "👍"), await ctx.retract(second)]
    worked.append(await ctx.whisper(ctx.user, "psst"))
    await ctx.say(Reply("over here", ping=ctx.user))
    return f"{await ctx.name(ctx.user)} in {await ctx.room_name()}: worked {sum(worked)}"


@probe.on(Reaction)
async def _reaction(ctx: Context, event: Reaction) -> str:
    return f"reacted {event.emoji}"


@probe.responder
async def _answer(ctx: Context, message: Message) -> str | None:
    return f"heard [{message.text}]" if message.addressed else None


class Stage(ABC):
    """A running bot in one room, with a moderator and an ordinary member."""

    bot: Runtime
    room: str  # as Burble names it
    is_solitary = False  # one person, who moderates and sees everything
    acts = 0  # how many of reacting, deleting and whispering the adapter can do
    has_reactions = False  # whether people can react

    @abstractmethod
    async def say(self, text: str, addressed: bool = False) -> None:
        """The moderator speaks, to the bot or to the room."""

    @abstractmethod
    async def command(self, name: str, moderator: bool = True, **arguments: str) -> None:
        """One of the two runs a command."""

    @abstractmethod
    async def seen(self, moderator: bool = True) -> str:
        """All that one of the two has seen the bot say so far."""

    async def press(self, number: int) -> None:
        """The moderator presses a button of the bot's latest message."""
        await self.command(str(number))

    async def react(self, emoji: str) -> None:
        """The moderator reacts to the bot's latest message, if the platform has that."""
        await self.say(emoji)

    async def shows(self, text: str, moderator: bool = True) -> str:
        async def found() -> bool:
            return text in await self.seen(moderator)

        await eventually(found)
        return await self.seen(moderator)


@pytest.mark.asyncio
class AdapterContract:
    async def test_reports_that_it_is_connected(self, stage: Stage) -> None:
        assert await eventually(lambda: stage.bot.online) == stage.bot.platforms.adapters.keys()

    async def test_answers_when_addressed_without_its_own_name(self, stage: Stage) -> None:
        await stage.say("are you there? ünï 你好", addressed=True)
        assert (await stage.shows("heard")).count("heard [are you there? ünï 你好]") == 1

    async def test_does_not_take_room_talk_as_addressed(self, stage: Stage) -> None:
        await stage.say("just chatting")
        await stage.say("now you", addressed=True)
        assert ("just chatting" in await stage.shows("[now you]")) == stage.is_solitary

    async def test_learns_people_but_not_itself_or_commands(self, stage: Stage) -> None:
        await stage.command("listen", state="on")
        await stage.shows("I am listening")
        for text in ("the first line", "the second line"):
            await stage.say(text, addressed=True)
            await stage.shows(f"[{text}]")
        brain = await stage.bot.directory.brain(stage.room)
        numbers = await brain.stats()
        assert (numbers.messages, numbers.authors, numbers.tokens) == (2, 1, 6)

    async def test_passes_arguments_as_typed(self, stage: Stage) -> None:
        await stage.command("probe echo", text='it\'s a "test" %s {0}')
        assert 'echo [it\'s a "test" %s {0}]' in await stage.shows("echo")

    async def test_delivers_a_long_answer_whole(self, stage: Stage) -> None:
        await stage.command("probe long")
        assert _LONG in " ".join((await stage.shows(" end")).split())

    async def test_knows_who_moderates(self, stage: Stage) -> None:
        await stage.command("probe guarded", moderator=False)
        await stage.shows("let in" if stage.is_solitary else "Only a moderator", moderator=False)
        await stage.command("probe guarded")
        assert "let in" in await stage.shows("let in")

    async def test_keeps_a_private_answer_from_others(self, stage: Stage) -> None:
        await stage.command("probe secret")
        await stage.shows("for you alone")
        await stage.command("probe echo", text="after")
        others_saw = await stage.shows("[after]", moderator=False)
        assert ("for you alone" in others_saw) == stage.is_solitary

    async def test_speaks_unasked(self, stage: Stage) -> None:
        await stage.bot.platforms.responder(stage.room)(Reply("out of the blue"))
        assert "out of the blue" in await stage.shows("out of the blue", moderator=False)

    async def test_shows_all_of_a_card(self, stage: Stage) -> None:
        await stage.command("probe format")
        seen = await stage.shows("its value")
        assert all(part in seen for part in ("a title", "bold", "kept", "a field"))

    async def test_a_button_reaches_its_function(self, stage: Stage) -> None:
        await stage.command("probe buttons")
        await stage.shows("right")
        await stage.press(2)
        assert "pressed right" in await stage.shows("pressed")

    async def test_holds_a_dialog_while_the_room_goes_on(self, stage: Stage) -> None:
        await stage.command("probe ask")
        await stage.shows("well?")
        await stage.command("probe echo", moderator=False, text="meanwhile")
        await stage.shows("[meanwhile]")
        await stage.say("tea")
        assert "answered [tea]" in await stage.shows("answered")

    async def test_does_what_it_can_and_says_what_it_cannot(self, stage: Stage) -> None:
        await stage.command("probe acts")
        seen = await stage.shows(": worked")
        assert f"worked {stage.acts}" in seen and "second draft" in seen and "over here" in seen

    async def test_reports_reactions_if_it_has_them(self, stage: Stage) -> None:
        await stage.command("probe echo", text="react to this")
        await stage.shows("[react to this]")
        await stage.react("⭐")
        await stage.command("probe echo", text="after")
        assert ("reacted ⭐" in await stage.shows("[after]")) == stage.has_reactions
