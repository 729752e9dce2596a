"""`denselet inspect`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from denselet.cli import options, reports
from denselet.cli.tables import table_command

if TYPE_CHECKING:
    from denselet.table.profile import ColumnProfile
    from denselet.table.reading import ReadOptions

_WIDEST_VALUE = 24


@table_command
def inspect(
    file: options.File,
    types: options.Types = None,
    report: reports.Report = None,
    no_rows: reports.NoRows = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Show a table's columns: their types, gaps and values."""
    reports.check_report(report, [file], overwrite)

    from denselet.cli import output
    from denselet.table.profile import profile
    from denselet.table.reading import read_sample

    table = read_sample(file, reading, types=options.pairs(types, "--type"))
    rows, columns = len(table.frame) + table.unseen_rows, profile(table)
    table.notes.extend(table.unreadable.values())
    if table.unseen_rows:
        table.notes.append(f"Types and counts rest on a sample of {len(table.frame):,} rows.")
    if report:
        from denselet.report.data import write_inspection

        source = f"A sample of {file.name}" if table.unseen_rows else file.name
        write_inspection(report, table, source, with_rows=not no_rows)
    if as_json:
        described = [asdict(column) for column in columns]
        print(output.to_json({"rows": rows, "columns": described, "notes": table.notes}))
        return
    output.say(f"{file.name}: {rows:,} rows, {len(columns):,} columns", "bold")
    lines = [(c.name, c.type, f"{c.missing:,}", f"{c.distinct:,}", _values(c)) for c in columns]
    output.grid(("column", "type", "gaps", "distinct", "values"), lines, right=(2, 3))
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
