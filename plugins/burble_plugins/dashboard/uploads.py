"""A file that waits between its preview and its training, each of which runs by itself."""

import asyncio
import logging
from dataclasses import dataclass, field

from burble import Brain, BurbleError, File, ReadOptions, Report

log = logging.getLogger(__name__)


@dataclass
class Upload:
    room_id: int
    file: File
    options: ReadOptions = field(default_factory=ReadOptions)
    verb: str = "preview"  # or train, or load
    report: Report = field(default_factory=Report)
    failure: str = ""
    task: asyncio.Task[None] | None = None

    @property
    def is_preview(self) -> bool:
        return self.verb == "preview"

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()

    def start(self, brain: Brain, verb: str) -> None:
        self.verb, self.report, self.failure = verb, Report(), ""
        self.task = asyncio.create_task(self._read(brain))

    async def close(self) -> None:
        if self.task:
            self.task.cancel()
            await asyncio.wait([self.task])
        self.file.stream.close()

    async def _read(self, brain: Brain) -> None:
        async def show(report: Report) -> None:
            self.report = report

        try:
            if self.verb == "load":
                self.report = await brain.load(self.file, show)
            else:
                self.report = await brain.train.files(
                    [self.file], self.options, dry_run=self.is_preview, progress=show
                )
        except BurbleError as error:
            self.failure = str(error)
        except Exception:
            log.exception("Reading an upload failed")
            self.failure = "That went wrong. The bot's log has the details."
        if not (self.is_preview or self.failure):
            self.file.stream.close()
