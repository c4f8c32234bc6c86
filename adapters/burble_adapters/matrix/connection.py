"""The parts of one logged-in connection."""

from dataclasses import dataclass

from burble import Bot
from burble_adapters.matrix.encryption import Encryption
from burble_adapters.matrix.homeserver import Homeserver
from burble_adapters.matrix.rooms import Rooms
from burble_adapters.matrix.settings import Settings


@dataclass(frozen=True)
class Connection:
    bot: Bot
    settings: Settings
    account: str
    server: Homeserver
    encryption: Encryption
    rooms: Rooms
