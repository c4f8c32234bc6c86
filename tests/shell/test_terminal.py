import os
import pty
import subprocess

from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from burble_adapters.console.terminal import CommandCompleter
from support.shell import COMMAND


async def test_completion(conversation, tmp_path):
    completer = CommandCompleter((await conversation()).bot.commands)
    (tmp_path / "talk.txt").touch()

    def offered(line):
        return [c.text for c in completer.get_completions(Document(line), CompleteEvent())]

    assert offered("/forget r") == ["/forget reply", "/forget room"]
    assert offered("/set style b") == ["babble"]
    assert offered("/train file ta") == ["lk.txt"]
    assert offered("plain talk") == []


def test_a_terminal_gets_colour_and_history():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    environment.pop("NO_COLOR", None)
    console = subprocess.Popen(
        COMMAND, stdin=terminal, stdout=terminal, stderr=terminal, env=environment
    )

    def after(keys, expected):
        os.write(screen, keys)
        shown = b""
        while b"you " not in shown.partition(expected)[2]:
            shown += os.read(screen, 4096)
        return shown

    after(b"", b"Ctrl-D")
    assert b"\x1b[0;33m" in after(b"/set order 3\r", b"order is now 3")
    after(b"\x1b[A\x7f4\r", b"order is now 4")
    os.write(screen, b"\x04")
    assert console.wait(30) == 0
    os.close(screen)
    os.close(terminal)
