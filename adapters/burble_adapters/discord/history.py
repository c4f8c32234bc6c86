"""Reads a channel's past, and that of its public threads, from the newest message back."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

import discord
from burble import HistoryPage, Record, Skip, Stretch, UserError
from burble_adapters.discord import access
from burble_adapters.discord.translating import carrier_of, record_of, refusal

_PAGE = 100  # the most that Discord gives
_NEWEST = (1 << 63) - 1
_FINISHED = 0
_UNKNOWN_MESSAGE = 10008
MOST_CAUGHT_UP = 5000  # messages of one channel or thread


async def whole(channel: Any, cursor: Any, account: int) -> AsyncIterator[HistoryPage]:
    """The cursor says when reading began, and how far down each channel or thread it has come."""
    began = cursor["began"] if cursor else discord.utils.time_snowflake(discord.utils.utcnow())
    reached = dict(cursor["reached"]) if cursor else {}
    async for source in _sources(channel, None):
        key = str(source.id)
        was_begun, place = key in reached, {"began": began, "reached": reached}
        async for page, before in _descend(channel, source, reached.get(key, _NEWEST), account):
            reached[key] = before
            yield HistoryPage(page.items, place, page.stretch)
        if was_begun:  # what has been said since lies above the part that was read
            async for page, before in _descend(channel, source, _NEWEST, account):
                yield HistoryPage(page.items, place, page.stretch)
                if before <= began:
                    break
    yield HistoryPage([], None)


async def recent(
    channel: Any, since: datetime, last_heard: int, account: int
) -> AsyncIterator[HistoryPage]:
    """Back to a time. What is not newer than the id `last_heard` is only there to be compared."""
    floor = discord.utils.time_snowflake(since)
    async for source in _sources(channel, since):
        if isinstance(source, discord.Thread) and (source.last_message_id or _NEWEST) < floor:
            continue
        count = 0
        async for page, before in _descend(channel, source, _NEWEST, account):
            records = [item for item in page.items if isinstance(item, Record)]
            missed = [record for record in records if int(str(record.id)) > max(last_heard, floor)]
            heard = [record for record in records if record.edited_at and record not in missed]
            yield HistoryPage(missed, None, page.stretch, heard)
            count += len(page.items)
            if before <= floor or count >= MOST_CAUGHT_UP:
                break


def require_access(channel: Any, member: discord.Member, who: str) -> None:
    """Without these, Discord gives an empty history rather than an error."""
    needed = access.needed_to_read(channel)
    if not channel.permissions_for(member) >= needed:
        names = " and ".join(access.titles(needed).rsplit(", ", 1))
        raise UserError(f"{who} need {names} in <#{channel.id}>.")


async def _sources(channel: Any, since: datetime | None) -> AsyncIterator[Any]:
    if not isinstance(channel, discord.ForumChannel):
        yield channel
    if isinstance(channel, discord.TextChannel | discord.ForumChannel):
        for thread in channel.threads:
            if not thread.is_private():
                yield thread
        try:
            async for thread in channel.archived_threads(limit=None):  # latest first
                if since and thread.archive_timestamp < since:
                    return
                yield thread
        except (discord.Forbidden, discord.NotFound) as error:
            raise _unreadable(channel) from error


async def _descend(
    channel: Any, source: Any, before: int, account: int
) -> AsyncIterator[tuple[HistoryPage, int]]:
    """Each page, and the id below which the next one lies."""
    while before != _FINISHED:
        fetched = await _fetch(channel, source, before)
        is_last = len(fetched) < _PAGE
        # The oldest of a full page is read again with the next, which holds the turn before it.
        taken = fetched if is_last else fetched[:-1]
        lowest = _FINISHED if is_last else taken[-1].id
        items = _items(fetched, account)[: len(taken)][::-1]
        yield HistoryPage(items, None, _stretch(source, fetched, lowest, before)), lowest
        before = lowest


async def _fetch(channel: Any, source: Any, before: int) -> list[discord.Message]:
    start = None if before == _NEWEST else discord.Object(before)
    try:
        fetched = [message async for message in source.history(limit=_PAGE, before=start)]
        if not fetched:
            await _confirm_readable(source)
    except (discord.Forbidden, discord.NotFound) as error:
        raise _unreadable(channel) from error
    if guild := getattr(channel, "guild", None):
        require_access(guild.get_channel(channel.id) or channel, guild.me, "I")
    return fetched


async def _confirm_readable(source: Any) -> None:
    """A history is withheld as an empty page, but a single message with an error."""
    try:
        await source.fetch_message(1)
    except discord.NotFound as error:
        if error.code != _UNKNOWN_MESSAGE:
            raise


def _items(newest_first: list[discord.Message], account: int) -> list[Record | Skip]:
    items = [refusal(message) or record_of(message, account) for message in newest_first]
    for said, earlier in zip(items, newest_first[1:], strict=False):
        if isinstance(said, Record):
            said.follow(str(earlier.id), earlier.created_at.timestamp())
    return items


def _stretch(source: Any, fetched: list[discord.Message], lowest: int, before: int) -> Stretch:
    present = {message.id for message in fetched}

    def lacks(id_: str) -> bool:
        return id_.isdecimal() and lowest <= int(id_) < before and int(id_) not in present

    first, last = (int(discord.utils.snowflake_time(id_).timestamp()) for id_ in (lowest, before))
    return Stretch(carrier_of(source), first, last, lacks)


def _unreadable(channel: Any) -> UserError:
    return UserError(f"I may not read the history of <#{channel.id}>.")
