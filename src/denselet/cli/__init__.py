"""The `denselet` command: arguments and exit codes, a file for each subcommand.

A subcommand imports what does its work only when it runs, so that `--help` is quick.
"""

import atexit
import gc
from typing import Annotated

import typer

from denselet._version import __version__
from denselet.cli import evaluate, export, inspect, interrupts, predict, run, train
from denselet.cli.commands import TableCommand

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=TableCommand)(inspect.inspect)
app.command(cls=TableCommand)(train.train)
app.command("tune", cls=train.TuneCommand, help=train.TuneCommand.__doc__)(train.train)
app.command(cls=TableCommand)(predict.predict)
app.command(cls=TableCommand)(evaluate.evaluate)
app.command()(export.export)
app.command(context_settings={"allow_interspersed_args": False})(run.run)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"denselet {__version__}")
        raise typer.Exit


@app.callback()
def main(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Feed-forward neural networks for tables."""
    if context.invoked_subcommand == "run":  # A user's script may count on its finalizers.
        interrupts.restore_default()
    else:
        context.with_resource(interrupts.unwinding_on_interrupt())
        # Otherwise Python spends a fifth of a second on freeing what the system takes back anyway.
        atexit.register(gc.freeze)
