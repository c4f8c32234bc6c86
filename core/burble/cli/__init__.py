"""The burble command. Verbs import what they need when they run, so that help comes at once."""

import gc
import os
import sys
from io import TextIOWrapper

import click

from burble.cli import dashboard, installation, learning, moderating, serving, talking
from burble.errors import BurbleError, ConfigError
from burble.runtime.interpreter import tune_for_bulk

_BAD_CONFIGURATION, _INTERRUPTED = 78, 130  # as sysexits.h and shells have them


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="burble")
@click.pass_context
def burble(context: click.Context) -> None:
    """A bot that learns how a room talks and answers in its voice.

    Without a command, it runs every configured platform, or else opens the console.
    """
    if context.invoked_subcommand is None:
        context.invoke(serving.run, or_console=True)


for _module in (serving, dashboard, talking, learning, moderating, installation):
    for _verb in vars(_module).values():
        if isinstance(_verb, click.Command):
            burble.add_command(_verb)


def main() -> None:
    # Burble does no linear algebra, and starting a thread for each core slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_for_bulk()
    for stream in (sys.stdin, sys.stdout):  # one bad byte should cost a line, not the whole run
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        sys.exit(burble(standalone_mode=False))
    except click.UsageError as error:
        help_ = f" Try: {error.ctx.command_path} --help" if error.ctx else ""
        click.echo(f"burble: {error.format_message()}{help_}", err=True)
        sys.exit(error.exit_code)
    except BurbleError as error:
        click.echo(f"burble: {error}", err=True)
        sys.exit(_BAD_CONFIGURATION if isinstance(error, ConfigError) else 1)
    except click.Abort:
        click.echo("burble: Interrupted.", err=True)
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # spares the collection at exit
