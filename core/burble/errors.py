"""The errors that Burble raises on purpose. Each message is fit to show to a person."""


class BurbleError(Exception):
    """Base of all expected failures."""


class UserError(BurbleError):
    """A request was refused. In a command, the message becomes the answer."""


class SettingError(UserError):
    """A room setting has an unknown name or a bad value."""


class FileError(UserError):
    """A file cannot be read or written."""


class NothingToSayError(UserError):
    """Too little has been learned to say anything."""


class UnknownStartError(NothingToSayError):
    """A sentence was asked to begin with words that nobody has said in that order."""


class ConfigError(BurbleError):
    """The operator must change something, such as a token. Trying again will not help."""


class StorageError(BurbleError):
    """The database cannot be used just now."""


class CannotSpeakError(BurbleError):
    """The platform does not let the bot write to a room."""


class TooLargeError(UserError):
    """The platform does not take a file of this size."""
