"""Every public name. Import them from `burble`."""

from burble import matrix_events
from burble.audiences import Audience
from burble.babbler import Babbler
from burble.bot.adapter import Adapter, Finding, split_message
from burble.bot.bot import Bot
from burble.bot.commands import Command, Parameter, Role, Suggest, User
from burble.bot.context import Context, Host
from burble.bot.plugin import Confirm, Plugin
from burble.brain.brain import Brain
from burble.brain.forgetting import Erasure
from burble.brain.services import Erased
from burble.brain.stats import Stats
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
    UserError,
)
from burble.events import (
    Attachment,
    Deletion,
    Edit,
    HistoryPage,
    Invocation,
    Message,
    Presence,
    Reply,
    Respond,
    Stretch,
    Upgrade,
)
from burble.files import replacing
from burble.identities import Place
from burble.readers.source import Reader, ReadOptions, Source
from burble.readers.unpacking import File
from burble.records import CONVERSATION_GAP, Record, Report, Skip, counted
from burble.settings import RoomSettings

__all__ = [
    "CONVERSATION_GAP",
    "Adapter",
    "Attachment",
    "Audience",
    "Babbler",
    "Bot",
    "Brain",
    "BurbleError",
    "CannotSpeakError",
    "CommaSeparated",
    "Command",
    "ConfigError",
    "Confirm",
    "Context",
    "Deletion",
    "Edit",
    "Erased",
    "Erasure",
    "File",
    "FileError",
    "Finding",
    "HistoryPage",
    "Host",
    "Invocation",
    "Message",
    "NothingToSayError",
    "Parameter",
    "Place",
    "Plugin",
    "Presence",
    "ReadOptions",
    "Reader",
    "Record",
    "Reply",
    "Report",
    "Respond",
    "Role",
    "RoomSettings",
    "SettingError",
    "Skip",
    "Source",
    "Stats",
    "StorageError",
    "Stretch",
    "Suggest",
    "TooLargeError",
    "Upgrade",
    "User",
    "UserError",
    "counted",
    "matrix_events",
    "replacing",
    "split_message",
]
