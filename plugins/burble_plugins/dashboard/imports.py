"""Training from an uploaded file, after a preview, and saving a room."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from datetime import UTC, datetime
from secrets import token_hex
from tempfile import TemporaryFile
from typing import Any

from aiohttp import BodyPartReader, web

from burble import Attachment, ReadOptions, UserError
from burble_plugins.dashboard.uploads import Upload
from burble_plugins.dashboard.visit import ROOM, RoomVisit, Told, Visit, action, in_room, visit_to

_KEPT_FOR = 1800  # seconds after its last reading
_MOST_UPLOADS = 5
_GLANCE = 0.5  # seconds for which a page waits, so that a small file needs no second look
_CHUNK = 1 << 18
_UPLOADS = web.AppKey("uploads", dict[str, Upload])


def add_to(app: web.Application) -> None:
    app[_UPLOADS] = {}
    app.cleanup_ctx.append(_expiring)
    app.router.add_get(f"{ROOM}/imports", in_room(_imports))
    app.add_routes([action("upload", "imports", _upload), action("save", "imports", _save)])
    app.router.add_post("/uploads", _upload_to_new_room)
    app.router.add_get("/uploads/{key}", _show)
    app.router.add_post("/uploads/{key}", _go_on)


async def _imports(visit: RoomVisit) -> web.Response:
    return visit.page("imports", imports=(await visit.brain.train.listed())[::-1])


async def _save(visit: RoomVisit) -> web.StreamResponse:
    name = f"burble-{datetime.now(UTC).date()}.jsonl.gz"
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    await visit.brain.train.save(file, name)
    visit.note("save")
    file.seek(0)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=file, content_type="application/gzip", headers=headers)


async def _upload_to_new_room(request: web.Request) -> web.StreamResponse:
    visit, parts = Visit(request), await request.multipart()
    try:
        part = await parts.next()
        name = (await part.text()).strip() if isinstance(part, BodyPartReader) else ""
        if ":" in name:
            raise UserError("A local room's name has no colon.")
        there = RoomVisit(request, (await visit.host.room(name)).brain)
        return await _receive(there, await parts.next())
    except UserError as refusal:
        return visit.go_to("/", Told(str(refusal), is_refusal=True))


async def _upload(visit: RoomVisit) -> web.Response:
    return await _receive(visit, await (await visit.request.multipart()).next())


async def _receive(visit: RoomVisit, part: object) -> web.Response:
    if not (isinstance(part, BodyPartReader) and part.filename):
        raise UserError("Choose a file.")

    async def chunks() -> AsyncGenerator[bytes, None]:
        while chunk := await part.read_chunk(_CHUNK):
            yield chunk

    uploads = visit.request.app[_UPLOADS]
    if len(uploads) >= _MOST_UPLOADS:
        if (idle := next((key for key, u in uploads.items() if not u.is_running), None)) is None:
            raise UserError(f"{_MOST_UPLOADS} files are being read. Wait for one of them.")
        await uploads.pop(idle).close()
    file = await Attachment(part.filename, None, chunks).keep(visit.brain.quota.upload_bytes)
    uploads[key := token_hex(8)] = upload = Upload(visit.brain.room.id, file)
    upload.start(visit.brain, "preview")
    return visit.go_to(f"/uploads/{key}")


async def _found(request: web.Request) -> tuple[RoomVisit, Upload]:
    if (upload := request.app[_UPLOADS].get(request.match_info["key"])) is None:
        raise web.HTTPNotFound
    return await visit_to(request, upload.room_id), upload


async def _show(request: web.Request) -> web.Response:
    visit, upload = await _found(request)
    if upload.task:
        await asyncio.wait([upload.task], timeout=_GLANCE)
    return visit.page("upload", tab="imports", upload=upload, key=request.match_info["key"])


async def _go_on(request: web.Request) -> web.Response:
    """Preview it again with other options, or learn it as it was last previewed."""
    visit, upload = await _found(request)
    if not (upload.is_running or upload.file.stream.closed):
        if (verb := await visit.field("verb")) in ("train", "load"):
            visit.note(verb)
        else:
            verb, upload.options = "preview", await _options(visit)
        upload.start(visit.brain, verb)
    return visit.go_to(f"/uploads/{request.match_info['key']}")


async def _options(visit: Visit) -> ReadOptions:
    given: dict[str, Any] = {
        name: await visit.field(name) or None for name in ("format", "encoding", "column", "dates")
    }
    if given["dates"] not in (None, "dmy", "mdy", "ymd"):
        raise UserError("dates must be dmy, mdy or ymd.")
    chat = await visit.field("chat")
    return ReadOptions(**given, chats=(chat,) if chat else ())


async def _expiring(app: web.Application) -> AsyncIterator[None]:
    """An upload holds people's words as they were, before any filter."""
    uploads = app[_UPLOADS]

    async def expire() -> None:
        while True:
            idle = {key: upload.task for key, upload in uploads.items() if not upload.is_running}
            await asyncio.sleep(_KEPT_FOR / 2)
            for key, task in idle.items():
                if key in uploads and uploads[key].task is task:
                    await uploads.pop(key).close()

    expiry = asyncio.create_task(expire())
    yield
    expiry.cancel()
    for upload in uploads.values():
        await upload.close()
