"""Line editing, completion and colour for a person at a terminal."""

from collections.abc import AsyncIterator, Iterator, Mapping

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText

from burble import Command, File

_LOOKS = {
    "speech": (("bold ansimagenta", "burble › "), ""),
    "answer": (("", ""), "ansiyellow"),
}


class CommandCompleter(Completer):
    def __init__(self, commands: Mapping[str, Command]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        if not line.startswith("/"):
            return
        for name, command in sorted(self._commands.items()):
            if name.startswith(line[1:]):
                yield Completion(f"/{name}", -len(line), display_meta=command.description)
            elif line.startswith(f"/{name} "):
                yield from _arguments(command, line[len(name) + 2 :].split(" "), event)


def _arguments(command: Command, words: list[str], event: CompleteEvent) -> Iterator[Completion]:
    if len(words) > len(command.parameters):
        return
    parameter, partial = command.parameters[len(words) - 1], words[-1]
    if parameter.kind is File:
        yield from PathCompleter(expanduser=True).get_completions(Document(partial), event)
    typed = {each.name: word for each, word in zip(command.parameters, words, strict=False)}
    for value in parameter.suggestions(typed):
        if value.startswith(partial):
            yield Completion(value, -len(partial))


async def typed_lines(commands: Mapping[str, Command]) -> AsyncIterator[str]:
    """The history stays in memory: a file of it would outlive /forget."""
    prompt = FormattedText([("bold ansicyan", "   you › ")])
    session: PromptSession[str] = PromptSession(prompt, completer=CommandCompleter(commands))
    while True:
        try:
            yield await session.prompt_async()
        except (EOFError, KeyboardInterrupt):
            return


def show(text: str, kind: str) -> None:
    label, style = _LOOKS[kind]
    print_formatted_text(FormattedText([label, (style, text)]))
