"""A script that loads a sheet: `python sheet_loader.py WORKBOOK BYTES [SHEET]`.

calamine lays out every cell between a sheet's corners and every copy of a text, and aborts when
memory runs out. So it gets a process of its own, with a cap. The fields of a
`workbooks.Sheet` are pickled to stdout. What calamine does not tell is read from the sheet's XML.
"""

import pickle
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

Cell = tuple[int, int]  # A row and a column, from 0.

_BYTES_PER_CELL = 32
_FORMULA = re.compile(rb"[<:]f[ >/]")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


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
        sheet = book.get_sheet_by_name(name)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        passed.append(sheet)
    if not passed:
        raise CalamineError("it has no sheets.")
    return max(passed, key=lambda sheet: sheet.height)


def _scan_xlsx(book: zipfile.ZipFile, name: str) -> list[Cell]:
    """The formulas that have no result.

    A program that cannot calculate stores none, or stores 0 and asks Excel to calculate on opening.
    """
    index = ElementTree.fromstring(book.read("xl/workbook.xml"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in index.iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(other.attrib["Target"] for other in links if other.get("Id") == link)
    part = target[1:] if target.startswith("/") else f"xl/{target}"
    if not _FORMULA.search(book.read(part)):
        return []
    stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in index.iterfind("{*}calcPr"))
    blanks, zeros, calculated = [], [], set()
    for cell, result in _formulas(book, part):
        if result is None:
            blanks.append(cell)
        elif stale and result == "0":
            zeros.append(cell)
        else:
            calculated.add(cell[1])
    return sorted(blanks + [cell for cell in zeros if cell[1] not in calculated])


def _formulas(book: zipfile.ZipFile, part: str) -> Iterator[tuple[Cell, str | None]]:
    number = 0
    for _, row in ElementTree.iterparse(book.open(part)):
        if not row.tag.endswith("}row"):
            continue
        number, column, space = int(row.get("r", number + 1)), 0, row.tag.removesuffix("row")
        for cell in row:
            letters = reversed(cell.get("r", "").rstrip("0123456789"))
            column = sum((ord(c) - 64) * 26**i for i, c in enumerate(letters)) or column + 1
            if cell.find(space + "f") is not None:
                result = cell.findtext(space + "v")  # Only a text can be empty.
                yield (number - 1, column - 1), result if cell.get("t") == "str" else result or None
        row.clear()


def _scan_ods(book: zipfile.ZipFile, name: str) -> tuple[list[tuple[Cell, Cell]], list[Cell]]:
    """The ranges that are merged down a column, and the formulas that have no result."""
    merged, blanks, number, inside = [], [], 0, False
    for event, row in ElementTree.iterparse(book.open("content.xml"), ("start", "end")):
        if row.tag == _ODS + "table":
            inside = row.get(_ODS + "name") == name
        if event == "start" or row.tag != _ODS + "table-row":
            continue
        column = 0
        for cell in row if inside else ():
            if (span := int(cell.get(_ODS + "number-rows-spanned", 1))) > 1:
                merged.append(((number, column), (number + span - 1, column)))
            if cell.get(_ODS + "formula") and not cell.get(_ODS_TYPE) and not len(cell):
                blanks.append((number, column))
            column += int(cell.get(_ODS + "number-columns-repeated", 1))
        number += inside * int(row.get(_ODS + "number-rows-repeated", 1))
        row.clear()
    return merged, blanks


def _scan(path: str, sheet: CalamineSheet) -> tuple[list[tuple[Cell, Cell]], list[Cell]]:
    uncalculated: list[Cell] = []
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as book:  # An .xls is no zip.
        if "content.xml" in book.namelist():
            return _scan_ods(book, sheet.name)
        with suppress(KeyError, StopIteration):  # An .xlsb holds no XML.
            uncalculated = _scan_xlsx(book, sheet.name)
    return sheet.merged_cell_ranges, uncalculated


def main(path: str, size: str, wanted: str | None = None) -> None:
    _cap_memory(int(size))
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheet = _choose(book, wanted)
    if _BYTES_PER_CELL * sheet.height * sheet.width > int(size):  # Not every system caps.
        raise MemoryError
    fields = (sheet.name, book.sheet_names, sheet.start or (0, 0), *_scan(path, sheet))
    pickle.dump((*fields, sheet.to_python()), sys.stdout.buffer)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except CalamineError as error:
        sys.exit(str(error))
