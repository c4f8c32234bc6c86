"""What the bot answers, in terms that fit any platform."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from burble.errors import UserError
from burble.text.printing import printable
from burble.types.file import File
from burble.types.markdown import Card, Markdown

MOST_BUTTONS, _LONGEST_LABEL = 10, 80  # there are ten number emoji; the other is Discord's limit


class Button:
    """Calls a `plugin.button` function with these JSON arguments, also after a restart."""

    def __init__(self, label: str, action: Callable[..., object] | str, *arguments: object) -> None:
        self.label = printable(label).strip()[:_LONGEST_LABEL] or "…"
        self.action = action if isinstance(action, str) else action.__name__
        self.arguments = arguments


@dataclass(frozen=True)
class Reply:
    text: str  # which may be Markdown or a Card
    file: File | None = None
    picture: File | None = None  # an illustration, which a platform may leave out
    private: bool = False  # for the person who asked, and nobody else
    replaces: str | None = None  # the id of an earlier reply to edit
    confirmation: str | None = None  # it asks for the command "confirm" or "cancel"
    sources: Sequence[int] = field(default=(), repr=False)
    buttons: Sequence[Button] = ()  # a press is the command "1", "2"…, in reply to the message
    ping: str | None = None  # the one person whom it notifies

    def __post_init__(self) -> None:
        if len(self.buttons) > MOST_BUTTONS:
            raise UserError(f"A message can offer at most {MOST_BUTTONS} choices.")

    def choices(self, prefix: str) -> list[str]:
        """A line for each button, with the command that presses it."""
        numbered = enumerate(self.buttons, 1)
        return [Markdown("`{}{}` {}", prefix, number, button.label) for number, button in numbered]

    @classmethod
    def of(cls, answer: "str | Reply") -> "Reply":
        reply = cls(answer) if isinstance(answer, str) else answer
        if isinstance(reply.text, Card) and reply.text.picture:
            return replace(reply, picture=reply.text.picture)
        return reply


# Sends a reply to where an event came from, and returns the id that it got there.
Respond = Callable[[Reply], Awaitable[str | None]]


def without_controls(reply: Reply) -> Reply:
    return reply if isinstance(reply.text, Markdown) else replace(reply, text=printable(reply.text))
