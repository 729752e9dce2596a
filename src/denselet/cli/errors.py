"""Turn what a user can put right into one line and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects.
    except (ValueError, OSError, MemoryError, ImportError) as error:
        from denselet.cli.output import say

        say(f"Error: {' '.join(str(error).splitlines()) or repr(error)}", "red", stderr=True)
        raise typer.Exit(1) from error
