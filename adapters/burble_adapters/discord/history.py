"""Reads a channel's past, and that of its public threads, from the newest message back."""

from collections.abc import AsyncIterator
from itertools import pairwise
from typing import Any

import discord
from burble import CONVERSATION_GAP, HistoryPage, Record, UserError
from burble_adapters.discord.translating import record_of, refusal

_PAGE = 100  # the most that Discord gives

# By channel or thread: the id up to which all is read; then, during a pass, the id at which
# that began and the id that it has come down to.
Cursor = dict[str, list[int]]


async def pages(channel: Any, cursor: Cursor, account: int) -> AsyncIterator[HistoryPage]:
    try:
        async for source in _sources(channel):
            read_up_to, *unfinished = cursor.get(str(source.id), [0])
            if unfinished:
                async for page in _one_pass(source, cursor, account):
                    yield page
            is_archived = isinstance(source, discord.Thread) and source.archived
            if not (is_archived and (source.last_message_id or 0) <= read_up_to):
                async for page in _one_pass(source, cursor, account):
                    yield page
    except (discord.Forbidden, discord.NotFound) as error:
        raise UserError(f"I may not read the history of <#{channel.id}>.") from error
    yield HistoryPage([], cursor)


def require_access(channel: Any, member: discord.Member, who: str) -> None:
    """Without these, Discord gives an empty history rather than an error."""
    allowed = channel.permissions_for(member)
    if not (allowed.view_channel and allowed.read_message_history):
        raise UserError(f"{who} need View Channel and Read Message History in <#{channel.id}>.")


async def _sources(channel: Any) -> AsyncIterator[Any]:
    if not isinstance(channel, discord.ForumChannel):
        yield channel
    if isinstance(channel, discord.TextChannel | discord.ForumChannel):
        for thread in channel.threads:
            if not thread.is_private():
                yield thread
        async for thread in channel.archived_threads(limit=None):
            yield thread


async def _one_pass(source: Any, cursor: Cursor, account: int) -> AsyncIterator[HistoryPage]:
    key = str(source.id)
    floor, top, before = [*cursor.get(key, [0]), 0, 0][:3]
    while True:
        start = discord.Object(before) if before else None
        fetched = [message async for message in source.history(limit=_PAGE, before=start)]
        new = [message for message in fetched if message.id > floor]
        top = top or (new[0].id if new else floor)
        finished = len(new) < _PAGE
        # The oldest of a full page is read again with the next, which holds the turn before it.
        taken = new if finished else new[:-1]
        before = taken[-1].id if taken else 0
        cursor[key] = [top] if finished else [floor, top, before]
        items = [refusal(message) or record_of(message, account) for message in fetched]
        for (later, said), (earlier, _) in pairwise(zip(fetched, items, strict=True)):
            pause = (later.created_at - earlier.created_at).total_seconds()
            if isinstance(said, Record) and pause < CONVERSATION_GAP:
                said.previous = str(earlier.id)
        yield HistoryPage(items[: len(taken)][::-1], cursor)
        if finished:
            return
