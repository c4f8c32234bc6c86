"""Burble's commands as native slash commands, and interactions as invocations."""

import inspect
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, cast

import discord
from burble import (
    Bot,
    Command,
    File,
    Invocation,
    Parameter,
    Reply,
    Role,
    Room,
    User,
)
from burble_adapters.discord.formatting import BUTTON_PREFIX
from burble_adapters.discord.sending import Followup
from burble_adapters.discord.translating import attachment_of, is_confidential, named, place_of
from discord import app_commands

_OPTION_TYPES = {
    User: discord.User,
    File: discord.Attachment,
    Room: discord.TextChannel,
    timedelta: str,
}
_MOST_SUGGESTIONS, _LONGEST_SUGGESTION = 25, 100
Node = app_commands.Command[Any, ..., None] | app_commands.Group


def declare_all(bot: Bot, tree: app_commands.CommandTree[Any]) -> None:
    for word in bot.commands.next_words(""):
        node = _node(bot, word, None)
        # Only a default, and only for a whole top-level command. The core checks again.
        if all(command.role is Role.MODERATOR for command in bot.commands.under(word)):
            node.default_permissions = discord.Permissions(manage_messages=True)
        tree.add_command(node)


async def on_button(bot: Bot, interaction: discord.Interaction) -> None:
    custom_id = str(dict(interaction.data or {}).get("custom_id"))
    if not custom_id.startswith(BUTTON_PREFIX):
        return
    if interaction.message and interaction.message.flags.ephemeral:
        await interaction.response.edit_message(view=None)  # the answer replaces the question
    else:
        await interaction.response.defer(ephemeral=True, thinking=True)
    await _submit(bot, interaction, custom_id.removeprefix(BUTTON_PREFIX), {}, ephemeral=True)


def _node(bot: Bot, name: str, parent: app_commands.Group | None) -> Node:
    word = name.rpartition(" ")[2]
    if command := bot.commands.get(name):
        return _leaf(bot, command, word, parent)
    group = app_commands.Group(name=word, description=f"The {name} commands.")
    group.parent = parent
    for child in bot.commands.next_words(name):
        group.add_command(_node(bot, f"{name} {child}", group))
    return group


def _leaf(bot: Bot, command: Command, word: str, parent: app_commands.Group | None) -> Node:
    async def callback(interaction: discord.Interaction, **options: Any) -> None:
        role = command.for_scope(options).role
        refused = (role is Role.MODERATOR and not _moderates(interaction)) or (
            role is Role.MANAGER and not interaction.permissions.manage_guild
        )
        ephemeral = command.private or command.quiet or refused
        await interaction.response.defer(ephemeral=ephemeral, thinking=True)
        await _submit(bot, interaction, command.name, options, ephemeral)

    own = inspect.signature(callback).parameters["interaction"]
    callback.__signature__ = inspect.Signature([own, *map(_option, command.parameters)])  # type: ignore[attr-defined]
    described = {parameter.name: parameter.description for parameter in command.parameters}
    leaf: app_commands.Command[Any, ..., None] = app_commands.Command(
        name=word, description=command.description, callback=callback, parent=parent
    )
    app_commands.describe(**described)(leaf)
    for parameter in command.parameters:
        if parameter.choices and not parameter.is_list:
            choices = [app_commands.Choice(name=str(c), value=str(c)) for c in parameter.choices]
            app_commands.choices(**{parameter.name: choices})(leaf)
        elif parameter.suggest:
            leaf.autocomplete(parameter.name)(_suggester(parameter))
    return leaf


def _option(parameter: Parameter) -> inspect.Parameter:
    as_text = parameter.choices or parameter.suggest or parameter.is_list
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if parameter.required else None,
        annotation=str if as_text else _OPTION_TYPES.get(parameter.kind, parameter.kind),
    )


def _suggester(parameter: Parameter) -> Any:
    async def suggest(
        interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        values = parameter.suggestions(dict(iter(interaction.namespace)))
        fitting = [
            v for v in values if typed.lower() in v.lower() and len(v) <= _LONGEST_SUGGESTION
        ]
        return [app_commands.Choice(name=v, value=v) for v in fitting[:_MOST_SUGGESTIONS]]

    return suggest


async def _submit(
    bot: Bot,
    interaction: discord.Interaction,
    line: str,
    options: Mapping[str, Any],
    ephemeral: bool,
) -> None:
    async def is_moderator() -> bool:
        return _moderates(interaction)

    respond = Followup(interaction, ephemeral)
    if not _is_installed(interaction):
        await respond(Reply("I am not a member here. An admin can add me to this server."))
        return
    # People keep their rights over their own data.
    command = bot.commands.get(line)
    is_personal = command and command.private and command.role is Role.ANYONE
    if not (is_personal or cast(Any, interaction.client).serves(interaction.guild)):
        await respond(Reply("My operator has not chosen this server for me."))
        return
    assert interaction.client.user is not None
    place = place_of(interaction.channel, interaction.client.user.id, interaction.user.id)
    arguments = {name: _argument(value) for name, value in options.items()}
    user, time = named(interaction.user.id), int(interaction.created_at.timestamp())
    pressed = str(interaction.message.id) if interaction.message else None
    invocation = Invocation(
        place,
        user,
        line,
        is_moderator,
        arguments,
        reply_to=pressed,
        time=time,
        raw=interaction,
        confidential=is_confidential(interaction.channel),
    )
    await bot.submit(invocation, respond)
    await respond.finish()


def _is_installed(interaction: discord.Interaction) -> bool:
    """A person who has added the bot to their account can call it from anywhere."""
    if interaction.guild_id is None:
        return not interaction.context.private_channel
    client = interaction.client
    return client.get_guild(interaction.guild_id) is not None or not client.is_ready()


def _moderates(interaction: discord.Interaction) -> bool:
    if interaction.guild_id is None:
        return isinstance(interaction.channel, discord.DMChannel)
    return interaction.permissions.manage_messages or interaction.permissions.administrator


def _argument(value: object) -> object:
    if isinstance(value, discord.User | discord.Member | discord.abc.GuildChannel):
        return named(value.id)
    return attachment_of(value) if isinstance(value, discord.Attachment) else value
