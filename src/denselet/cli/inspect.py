"""`denselet inspect`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from denselet._outputs import to_json
from denselet.cli import options, reports

if TYPE_CHECKING:
    from denselet.table.reading.profile import ColumnProfile

_WIDEST_VALUE = 24


def inspect(
    context: typer.Context,
    file: options.File,
    types: options.Types = None,
    report: reports.Report = None,
    no_rows: reports.NoRows = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Show a table's columns: their types, missing values and statistics."""
    reports.check_report(report, [file], overwrite)

    from denselet.cli import output
    from denselet.table.reading import ReadOptions, read_sample
    from denselet.table.reading.profile import profile

    table = read_sample(file, ReadOptions(**context.obj), types=options.pairs(types, "--type"))
    rows, columns = sum(table.lengths), profile(table)
    table.notes.extend(table.unreadable.values())
    if sampled := rows > len(table.frame):
        table.notes.append(f"Types and counts rest on a sample of {len(table.frame):,} rows.")
    if report:
        from denselet.report.data import inspection_report

        source = f"A sample of {file.name}" if sampled else file.name
        inspection_report(table, source, with_rows=not no_rows).save(report)
    if as_json:
        described = [asdict(column) for column in columns]
        print(to_json({"rows": rows, "columns": described, "notes": table.notes}))
        return
    output.say(f"{file.name}: {rows:,} rows, {len(columns):,} columns", "bold")
    lines = [(c.name, c.type, f"{c.missing:,}", f"{c.distinct:,}", _values(c)) for c in columns]
    output.grid(("column", "type", "missing", "distinct", "values"), lines, right=(2, 3))
    output.remarks(table.notes)
    if report:
        output.say(f"Wrote {report}")


def _values(column: "ColumnProfile") -> str:
    from denselet.cli.output import number

    figures = [
        f"{name} {value if isinstance(value, str) else number(value)}"
        for name, value in column.statistics.items()
    ]
    commonest = [
        f"{value[:_WIDEST_VALUE]}{'…' * (len(value) > _WIDEST_VALUE)} ({count:,})"
        for value, count in list(column.top.items())[:3]
    ]
    return ", ".join(figures + commonest)
