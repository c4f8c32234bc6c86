"""Every public name. Import them from `burble`."""

from burble.brain.brain import Brain
from burble.brain.catalogue import Setting
from burble.brain.forget import Erasure
from burble.brain.stats import Stats
from burble.brain.tracing import Provenance
from burble.config import CommaSeparated
from burble.errors import (
    BurbleError,
    CannotSpeakError,
    ConfigError,
    FileError,
    NothingToSayError,
    SettingError,
    StorageError,
    TooLargeError,
    UnknownStartError,
    UserError,
)
from burble.formats.source import Reader, ReadOptions, Source
from burble.library.babbler import Babbler, Sentence
from burble.markov.drafts import Draft
from burble.markov.voice import Style, Voice
from burble.runtime.running import run
from burble.sdk.adapter import Adapter, Bot, Finding, split_message
from burble.sdk.commands import Command, Role
from burble.sdk.context import Context, Host
from burble.sdk.jobs import Jobs
from burble.sdk.parameters import Parameter, Suggest, User
from burble.sdk.plugin import Confirm, Plugin, Request
from burble.storage.plugin_data import Store
from burble.types.events import (
    Arrival,
    Deletion,
    Edit,
    Erased,
    Event,
    Invocation,
    Join,
    Leave,
    Message,
    Presence,
    Reaction,
    Upgrade,
)
from burble.types.file import Attachment, File
from burble.types.markdown import Card, Markdown
from burble.types.record import HistoryPage, Record, Report, Skip, Stretch, counted
from burble.types.reply import Button, Reply, Respond
from burble.types.room import Audience, Place, Room
from burble.types.settings import RoomSettings
