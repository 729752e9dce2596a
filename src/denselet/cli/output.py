"""What the table commands show. Results go to stdout, and progress and errors to stderr."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text


def say(line: str, style: str = "", stderr: bool = False) -> None:
    Console(stderr=stderr).print(_plain(line, style), soft_wrap=True)


def remarks(notes: Iterable[str], warnings: Iterable[str] = ()) -> None:
    for note in notes:
        say(f"Note: {note}", "dim")
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int]) -> None:
    """Print a table, with the columns at the positions in `right` aligned to the right."""
    table, rows = Table(box=None, padding=(0, 1)), list(rows)
    for position, title in enumerate(header):
        table.add_column(title, justify="right" if position in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    console, figures = Console(), range(1, len(header))
    needed = console.measure(table, options=console.options.update_width(10_000)).maximum
    if needed <= console.width or len(figures) < 2 or list(right) != list(figures):
        console.print("", table, "")
        return
    for half in (figures[: len(figures) // 2], figures[len(figures) // 2 :]):  # Break no figure.
        titles, *lines = ([line[0], *(line[i] for i in half)] for line in (header, *rows))
        grid(titles, lines, range(1, len(titles)))


def scores(summary: Mapping[str, Any]) -> None:
    """Print the scores, notes and warnings of a training or an evaluation."""
    baseline = "always the mean" if summary["task"] == "regression" else "commonest class"
    columns = {"model": summary["test"]}
    if at_random := summary.get("random_split"):
        columns["random split"] = at_random["test"]
    columns[f"baseline ({baseline})"] = summary["baseline"]
    columns |= {name.lower(): each for name, each in summary.get("naive", {}).items()}
    rows = [(name, *(_score(each[name]) for each in columns.values())) for name in summary["test"]]
    grid(("", *columns), rows, right=range(1, len(columns) + 1))
    if at_random:
        say(at_random["applies"])
    if summary["task"] == "binary":
        label = summary["positive"]
        say(f"precision, recall, f1 and average_precision are for the class {label!r}.", "dim")
    threshold(summary)
    remarks(summary["notes"], summary["warnings"])


def threshold(summary: Mapping[str, Any]) -> None:
    """Print the cut between two classes, if there is one."""
    from denselet.table.display import threshold_note

    if "threshold" in summary:
        say(threshold_note(summary), "dim")


def number(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


@contextmanager
def progress(shown: bool) -> Iterator[Callable[[str, float | None], None]]:
    """Yield a function that takes a stage and its share done. Only a terminal gets the bar."""
    console = Console(stderr=True)
    if not (shown and console.is_terminal):
        yield lambda stage, done: None
        return
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(stage: str, done: float | None) -> None:
            bar.tasks[0].total = None if done is None else 1
            bar.update(task, description=stage, completed=done or 0)

        yield show


def _score(value: float | None) -> str:
    """Four decimals for the usual scores, so that they line up."""
    return f"{value:.4f}" if value is not None and 0.001 <= abs(value) < 10 else number(value)


def _plain(text: str, style: str = "") -> Text:
    """Keep a user's text from acting as markup, or as commands to the terminal."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text), style)
