"""Runs the burble command as a user would."""

import json
import os
import subprocess
import sys
from contextlib import suppress

COMMAND = [sys.executable, "-m", "burble"]


class Shell:
    def __init__(self, folder, cleanup):
        self.folder, self.environment, self._cleanup = folder, {}, cleanup

    def use(self, database_url):
        if database_url:
            self.environment["BURBLE_DATABASE_URL"] = database_url.get_secret_value()

    def run(self, *arguments, input="", **options):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, input=input, capture_output=True, **self._how(), **options)

    def __call__(self, *arguments, input=""):
        result = self.run(*arguments, input=input)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *arguments, input=""):
        return json.loads(self(*arguments, "--json", input=input))

    def fails(self, *arguments, input="", **options):
        """The one line that names the cause."""
        result = self.run(*arguments, input=input, **options)
        assert result.returncode != 0, result.stdout
        assert "Traceback" not in result.stderr, result.stderr
        return result.stderr.splitlines()[-1]

    def start(self, *arguments):
        """A process with pipes for input and output. `log()` reads its standard error."""
        log = self.folder / f"log-{os.urandom(4).hex()}"
        with log.open("w") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **self._how())
        self._cleanup.callback(_reap, process)
        process.log = log.read_text
        return process

    def python(self, script):
        return subprocess.run([sys.executable, "-c", script], **self._how())

    def _how(self):
        return {"cwd": self.folder, "env": os.environ | self.environment, "encoding": "utf-8"}


def _reap(process):
    with suppress(BrokenPipeError), process:
        process.kill()


def ask(console, line):
    console.stdin.write(line + "\n")
    console.stdin.flush()
    return console.stdout.readline().rstrip("\n")
