"""Files, in and out, encrypted where their room is."""

import asyncio
import mimetypes
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from http import HTTPStatus
from io import SEEK_END

from nio import EncryptionError
from nio.crypto import decrypt_attachment, encrypt_attachment

from burble import Attachment, File, FileError, TooLargeError
from burble.formats.matrix import field, text_field
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError

_ADDRESS = re.compile(r"mxc://(\w[\w.:-]*|\[[\w:.]+\](?::\d+)?)/([\w-]+)").fullmatch


def attachment_of(link: Connection, content: object) -> Attachment | None:
    sealed = field(content, "file")
    address = _ADDRESS(text_field(sealed, "url") or text_field(content, "url") or "")
    if address is None:
        return None

    async def chunks() -> AsyncGenerator[bytes, None]:
        try:
            async with aclosing(link.server.download(address[1], address[2])) as download:
                if sealed:
                    yield await _unsealed(download, sealed, link.bot.config.upload_limit_mb)
                async for chunk in download:
                    yield chunk
        except MatrixError as error:
            raise FileError(f"I could not download that file: {error}.") from error

    name = text_field(content, "filename") or text_field(content, "body") or "file"
    size = field(content, "info", "size")
    return Attachment(name, size if isinstance(size, int) else None, chunks)


async def upload(link: Connection, file: File, encrypted: bool) -> Json:
    """The content of a message that carries the file."""
    size = file.stream.seek(0, SEEK_END)
    too_large = TooLargeError("The homeserver does not take a file of that size.")
    if size > (
        (await link.server.get("media", "config", api="client/v1")).get("m.upload.size") or size
    ):
        raise too_large
    kind, packing = mimetypes.guess_type(file.name)
    kind = "application/gzip" if packing == "gzip" else kind or "application/octet-stream"
    data, keys = await asyncio.to_thread(file.rewound().read), None
    if encrypted:
        data, keys = await asyncio.to_thread(encrypt_attachment, data)
    try:
        url = await link.server.upload(data, "application/octet-stream" if encrypted else kind)
    except MatrixError as error:
        if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:  # a proxy may allow less
            raise too_large from error
        raise
    return {
        "msgtype": "m.image" if kind.startswith("image/") else "m.file",
        "body": file.name,
        "info": {"size": size, "mimetype": kind},
        **({"file": keys | {"url": url}} if keys else {"url": url}),
    }


async def _unsealed(download: AsyncGenerator[bytes, None], sealed: Json, limit_mb: int) -> bytes:
    """An encrypted file can be trusted only once all of it has been seen."""
    data = bytearray()
    async for chunk in download:
        data += chunk
        if len(data) > limit_mb << 20:
            raise TooLargeError(f"That file is over {limit_mb} MB.")
    try:
        keys = sealed["key"]["k"], sealed["hashes"]["sha256"], sealed["iv"]
        return bytes(await asyncio.to_thread(decrypt_attachment, data, *keys))
    except (EncryptionError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise FileError("I could not decrypt that file. Send it again.") from error
