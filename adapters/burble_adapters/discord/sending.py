"""Delivers replies to channels, to people and to interactions."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from io import SEEK_END
from typing import Any, TypeVar

import discord
from burble import CannotSpeakError, Card, Reply, TooLargeError, split_message
from burble_adapters.discord import access
from burble_adapters.discord.formatting import content_of, embed_of, picture_name, view_of
from burble_adapters.discord.translating import snowflake_of

LONGEST_MESSAGE = 2000
_TOKEN_LIFETIME = timedelta(minutes=14, seconds=30)  # 15 minutes, less a margin
_EXPIRED_TOKEN_CODES = (10015, 50027)
_UNAVAILABLE_PAUSES = (1, 3, 9)  # seconds; discord.py retries other server errors, but not 503
T = TypeVar("T")


async def to_channel(
    channel: Any, reply: Reply, asked_in: discord.Message | None = None, only_edit: bool = False
) -> str | None:
    """`channel` is anything that can be sent to, a person included.

    With `only_edit`, a message that is not there is not posted anew: it may have been private.
    """
    if reply.private and asked_in and asked_in.guild:
        channel, asked_in = asked_in.author, None
    guild = (
        channel.guild if isinstance(channel, discord.abc.GuildChannel | discord.Thread) else None
    )
    # Checked beforehand, since Discord bans a bot that is refused too often.
    allowed = channel.permissions_for(guild.me) if guild else discord.Permissions.all()
    if guild and (lacking := access.lacking(channel, access.needed_to_speak(channel))):
        raise CannotSpeakError(f"give the bot {lacking}")
    if reply.file and not allowed.attach_files:
        raise CannotSpeakError("give the bot Attach Files")
    limit = guild.filesize_limit if guild else discord.utils.DEFAULT_FILE_SIZE_LIMIT_BYTES
    send = channel.send
    if asked_in and guild and allowed.read_message_history:
        send = partial(send, reference=asked_in.to_reference(fail_if_not_exists=False))
    edit = None
    if reply.replaces and reply.replaces.isdecimal() and hasattr(channel, "get_partial_message"):
        edit = channel.get_partial_message(int(reply.replaces)).edit
    return await _deliver(reply, limit, allowed, send, edit, only_edit) or None


class Followup:
    """Answers a deferred interaction, and goes on in its channel once the token has expired."""

    def __init__(self, interaction: discord.Interaction, ephemeral: bool) -> None:
        self._interaction, self._ephemeral = interaction, ephemeral
        self._answered = self._expired = False
        self._own: set[str] = set()  # messages that only the token can edit

    async def __call__(self, reply: Reply) -> str | None:
        age = discord.utils.utcnow() - self._interaction.created_at
        if not self._expired and age < _TOKEN_LIFETIME:
            try:
                return await self._with_token(reply)
            except discord.HTTPException as error:
                if error.code not in _EXPIRED_TOKEN_CODES:
                    raise
                self._expired = True
        if reply.replaces in self._own:
            reply = replace(reply, replaces=None)
        private = reply.private or self._ephemeral
        return await to_channel(
            self._interaction.user if private else self._interaction.channel, reply
        )

    async def finish(self) -> None:
        """Take away "is thinking…" if there was no answer."""
        if not self._answered:
            with suppress(discord.HTTPException):
                await self._interaction.delete_original_response()

    async def _with_token(self, reply: Reply) -> str | None:
        interaction = self._interaction
        edit: Callable[..., Awaitable[Any]] | None = None
        if not self._answered and reply.private and not self._ephemeral:
            # The first answer is as public as the deferral was.
            await interaction.edit_original_response(content="I answered privately.")
        elif not self._answered:
            edit = interaction.edit_original_response
        elif reply.replaces in self._own:
            edit = partial(interaction.followup.edit_message, int(reply.replaces))
        send = partial(interaction.followup.send, ephemeral=reply.private or self._ephemeral)
        sent = await _deliver(
            reply, interaction.filesize_limit, discord.Permissions.all(), send, edit
        )
        self._answered = True
        self._own.add(sent)
        return sent


async def _deliver(
    reply: Reply,
    size_limit: int,
    allowed: discord.Permissions,
    send: Callable[..., Awaitable[Any]],
    edit: Callable[..., Awaitable[Any]] | None,
    only_edit: bool = False,
) -> str:
    if reply.file and reply.file.stream.seek(0, SEEK_END) > size_limit:
        raise TooLargeError(f"Discord takes files of up to {size_limit >> 20} MB here.")
    attached = [(reply.file, reply.file.name)] if reply.file else []
    if reply.picture and allowed.attach_files:
        attached.append((reply.picture, picture_name(reply.picture)))
    embed = embed_of(reply.text) if isinstance(reply.text, Card) and allowed.embed_links else None
    content, extras = "" if embed else content_of(reply.text) or "…", dict[str, Any]()
    if embed:
        extras["embed"] = embed
    if reply.buttons:
        extras["view"] = view_of(reply.buttons, bool(reply.confirmation))
    if pinged := snowflake_of(reply.ping or ""):
        content = f"<@{pinged}> {content}"
        extras["allowed_mentions"] = discord.AllowedMentions(
            everyone=False, roles=False, users=[discord.Object(pinged)], replied_user=False
        )
    first, *rest = split_message(content, LONGEST_MESSAGE)

    async def put_first() -> Any:
        def files() -> list[discord.File]:
            return [discord.File(file.rewound(), name) for file, name in attached]  # type: ignore[arg-type]

        if edit:
            try:
                return await edit(
                    content=first, attachments=files(), **{"view": None, "embed": None} | extras
                )
            except discord.NotFound as error:  # somebody deleted it
                if error.code in _EXPIRED_TOKEN_CODES:
                    raise
                if only_edit:
                    return None
        return await send(first, **extras, **({"files": files()} if attached else {}))

    if (message := await _patiently(put_first)) is None:
        return ""
    for piece in rest:
        await _patiently(partial(send, piece))
    return str(message.id)


async def _patiently(request: Callable[[], Awaitable[T]]) -> T:
    pauses = list(_UNAVAILABLE_PAUSES)
    while True:
        try:
            return await request()
        except discord.Forbidden as error:
            raise CannotSpeakError(f"Discord refuses (code {error.code})") from error
        except discord.HTTPException as error:
            if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise TooLargeError("Discord does not take a file of that size.") from error
            if error.status != HTTPStatus.SERVICE_UNAVAILABLE or not pauses:
                raise
        await asyncio.sleep(pauses.pop(0))
