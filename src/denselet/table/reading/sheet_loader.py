"""A script that loads a sheet: `python sheet_loader.py WORKBOOK BYTES [SHEET]`.

calamine lays out every cell between a sheet's corners and every copy of a text, and aborts when
memory runs out. So it gets a process of its own, with a cap. The sheet's name, the workbook's
sheets, the number of empty rows on top and the cells are pickled to stdout.
"""

import pickle
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

_BYTES_PER_CELL = 32


def _cap_memory(size: int) -> None:
    with suppress(ImportError, ValueError):  # Windows has no caps, and ours may be lower already.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _choose(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The first sheet on show that could be a table rather than a cover, or else the longest."""
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted and wanted not in book.sheet_names:
        sheets = ", ".join(map(repr, book.sheet_names))
        raise CalamineError(f"there is no sheet {wanted!r}; it has {sheets}.")
    passed = []
    for name in [wanted] if wanted else shown or book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        passed.append(sheet)
    if not passed:
        raise CalamineError("it has no sheets.")
    return max(passed, key=lambda sheet: sheet.height)


def main(path: str, size: str, wanted: str | None = None) -> None:
    _cap_memory(int(size))
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheet = _choose(book, wanted)
    if _BYTES_PER_CELL * sheet.height * sheet.width > int(size):  # Not every system caps.
        raise MemoryError
    top = sheet.start[0] if sheet.start else 0
    pickle.dump((sheet.name, book.sheet_names, top, sheet.to_python()), sys.stdout.buffer)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except CalamineError as error:
        sys.exit(str(error))
