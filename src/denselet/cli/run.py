"""`denselet run`."""

from pathlib import Path
from typing import Annotated

import typer


def run(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A Python file.")],
    args: Annotated[list[str] | None, typer.Argument(help="Passed on to the script.")] = None,
) -> None:
    """Run a Keras script, unchanged, on Denselet."""
    from denselet.run.script import run_script

    if not run_script(script, args or []):
        raise typer.Exit(1)
