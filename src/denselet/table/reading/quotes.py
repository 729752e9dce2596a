"""Tell a quoted cell of several lines from rows that two stray quotes have swallowed."""

import re

from denselet.table.reading.layout import Row

PROOF = 4
_NUMBER = re.compile(r"\s*[-+($€£]?\.?\d[\d.,:/ -]*[%)]?\s*")
_INCHES = re.compile(r"(?<![\d.,])\d{1,2}([.,]\d+)?\Z")


def signs_of_rows(row: Row, separator: str, width: int, padded: bool) -> int:
    """Count the signs that the lines of `row` are rows themselves, or 0 if they cannot be.

    Prose has a space after its commas, and a table does not, unless it is `padded`.
    """
    boundary = re.compile(re.escape(separator) + ("" if padded else "(?! )"))
    long = [cell for cell in row if "\n" in cell]
    cells = (boundary.sub("\0", cell) if "\n" in cell else cell for cell in row)
    first, *others = (line.split("\0") for line in "\0".join(cells).split("\n"))
    others = [line for line in others if line != [""]]
    fitting = [line for line in others if len(line) == width]
    edges = separator + "\n"
    if len(first) != width or 3 * len(fitting) < 2 * len(others):
        return 0
    ditto = all(cell[0] in edges and cell[-1] in edges for cell in long)
    if ditto and (fitting or width == 1):
        return PROOF
    numeric = [index for index, cell in enumerate(first) if _NUMBER.fullmatch(cell)]
    numbers = sum(bool(_NUMBER.fullmatch(line[index])) for line in fitting for index in numeric)
    if numeric and not numbers:
        return 0
    inches = any(map(_INCHES.search, long))
    per_line = (width - 1) * (PROOF if separator == "\t" else 1) + inches
    return max(len(fitting) * per_line + numbers + inches, 1) if fitting else 0
