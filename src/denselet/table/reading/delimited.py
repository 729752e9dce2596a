"""CSV and its relatives, as blocks of text cells.

Arrow splits every block whose lines are plain rows. Python's reader takes the others, as it can
name the line at fault.
"""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any, cast

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from denselet.table.reading import quotes
from denselet.table.reading.layout import (
    REMARK,
    SAMPLE_ROWS,
    Layout,
    Row,
    are_values,
    as_block,
    find_layout,
    quote,
)
from denselet.table.reading.options import ReadOptions

MAX_CELL = 131_072  # Characters; the limit of Python's reader.
MAX_LINE = 1 << 24
_BLOCK = 1 << 22
_ARROW_BLOCK = 1 << 19  # Fits the cache, and gives each thread several.
_QUOTING = 'delete a stray quote, or double it within a quoted cell, as in "12"" pipe"'
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman"),
    *("gb18030", "cp932", "cp949"),
]
# A few accents fit several code pages about equally, and then the commonest should win.
_HEAD_START = {"Windows-1252": 0.0075}


def open_text(path: Path, options: ReadOptions, notes: list[str]) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    encoding = options.encoding
    if not encoding:
        with opener(path, "rb") as file:
            ranked = chardet.detect_all(
                file.read(_BLOCK), True, max_bytes=_BLOCK, include_encodings=_ENCODINGS
            )
        found = max(ranked, key=lambda r: r["confidence"] + _HEAD_START.get(str(r["encoding"]), 0))
        encoding = (found["encoding"] or "ascii").lower().replace("ascii", "utf-8")
        if not encoding.startswith("utf-8"):
            notes.append(f"Read the text as {encoding} (--encoding overrides).")
    return cast(IO[str], opener(path, "rt", encoding=encoding))


def lines(file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise ValueError(f"A line can have up to {MAX_LINE:,} characters; found a longer one.")
        yield line.removeprefix("\ufeff")


class Delimited:
    """An open text file whose layout has been worked out."""

    def __init__(
        self, file: IO[str], options: ReadOptions, expected: Collection[str], notes: list[str]
    ) -> None:
        self._file, self._options, self._notes = file, options, notes
        head: list[str] = []
        size, skipped = 0, options.skip_rows or 0
        for line in lines(file):
            head.append(line)
            size += len(line)
            if len(head) >= skipped + SAMPLE_ROWS or (size > _BLOCK and len(head) > skipped + 5):
                break
        if any("\0" in line for line in head):
            raise ValueError(
                "Expected text, got binary data; check the suffix, or pass --encoding."
            )
        self.separator = options.separator or _find_separator(head[skipped:])
        reader, rows, ends = _split(head, self.separator), [], [0]
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        except csv.Error as error:
            raise _unreadable(ends[-1] + 1, error) from None
        self.layout: Layout = find_layout(rows, options, expected, notes)
        self._width = len(self.layout.names)
        self._line = ends[self.layout.start]  # Lines read so far.
        header = head[max(self._line - 1, 0)]
        self._padded = header.count(self.separator + " ") >= max(self._width - 1, 1)
        self._doubted = False
        for row, (above, end) in islice(zip(rows, pairwise(ends), strict=True), self.layout.start):
            if end > max(above + 1, skipped):
                self._check_quotes(row, above + 1, end)
        self._head = "".join(head[self._line :])
        self.quotes_na = '"NA"' in self._head
        self._remark: ValueError | None = None  # A lone cell is an error unless it is a footer.

    def blocks(self) -> Iterator[pa.Table]:
        text = self._head
        while text := text + self._file.read(_BLOCK) + next(lines(self._file), ""):
            text = text if text.endswith("\n") else text + "\n"
            block = self._split_plain(text)
            yield self._split_carefully(text) if block is None else block
            text = ""

    def _split_plain(self, text: str) -> pa.Table | None:
        if self.separator == " " or self._remark or ('"' in text and f'{self.separator} "' in text):
            return None
        names = list(map(str, range(self._width)))
        data = text.encode()
        count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        with suppress(ValueError):
            block = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_ARROW_BLOCK),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, ignore_empty_lines=self._width > 1
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
            whole = len(block) == count and "\n" not in (block[-1][-1].as_py() or "")
            if whole and not _has_long_line(data):
                self._line += len(block)
                return block
        return None

    def _split_carefully(self, text: str) -> pa.Table:
        own = io.StringIO(text).readlines()
        # A quoted cell may run on past the block.
        reader = _split(chain(own, lines(self._file)), self.separator, strict=True)
        rows = []
        while (start := reader.line_num) < len(own):
            number = self._line + start + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise _unreadable(number, error) from None
            if reader.line_num > start + 1:
                self._check_quotes(row, number, self._line + reader.line_num)
            if len(row) <= 1 < self._width and not "".join(row).strip():
                continue  # A blank line is no row.
            if len(row) == self._width and self._remark and any(row):
                raise self._remark
            rows.append(row if len(row) == self._width else self._fit(row, own[start], number))
        self._line += reader.line_num
        return as_block(rows, self._width)

    def _check_quotes(self, row: Row, first: int, last: int) -> None:
        """Refuse a row of several lines, from `first` to `last`, if they are rows themselves."""
        signs = quotes.signs_of_rows(row, self.separator, self._width, self._padded)
        if signs >= quotes.PROOF:
            raise ValueError(
                f"Line {first} has a quote that closes only on line {last}, which would make one "
                f"cell of what look like {last - first + 1:,} rows; {_QUOTING}."
            )
        if signs and not self._doubted:
            self._doubted = True
            self._notes.append(f"Read lines {first} to {last} as one row, as quotes join them.")

    def _fit(self, row: Row, line: str, number: int) -> Row:
        """Bring a row to the table's width, where that loses and shifts nothing."""
        width = self._width
        if len(row) > width and not "".join(row[width:]).strip():
            return row[:width]
        if "\\" in line:
            escaped: Row = next(_split([line], self.separator, escapechar="\\"))
            if len(escaped) == width:
                return escaped
        short = len(row) < width
        unnamed = any(self.layout.names) and not any(self.layout.names[len(row) :])
        if short and (self._options.pad_rows or unnamed or not any(row)):
            return row + [""] * (width - len(row))
        advice = "pass --pad-rows if its last cells are missing" if short else "check --separator"
        error = ValueError(
            f"Line {number} has {len(row)} cell{'s' * (len(row) > 1)}, but the table has {width} "
            f"column{'s' * (width > 1)}: {quote(row)}; correct it, or {advice}."
        )
        if width > 1 and (REMARK.match(line) or (len(row) == 1 and not are_values(row)[0])):
            self._remark = self._remark or error
            return [line.strip().strip('"')] + [""] * (width - 1)
        raise error


def _has_long_line(data: bytes) -> bool:
    """Whether a line might hold a cell past the limit."""
    step = MAX_CELL // 2
    return any(data.find(b"\n", start, start + step) < 0 for start in range(0, len(data), step))


def _unreadable(line: int, error: csv.Error) -> ValueError:
    if "limit" in str(error):
        return ValueError(
            f"A cell can have up to {MAX_CELL:,} characters, but line {line} starts a longer one; "
            "is a quote left open?"
        )
    return ValueError(
        f"Line {line} has a quote that is not closed at the end of its cell; {_QUOTING}."
    )


def _split(text: Iterable[str], separator: str, **dialect: Any) -> Any:
    if separator == " ":
        text = (line.replace("\t", " ").strip() + "\n" for line in text)
    return csv.reader(text, delimiter=separator, skipinitialspace=True, **dialect)


def _find_separator(head: list[str]) -> str:
    """The separator that gives the most rows one width. Commas lose ties: numbers have them too."""
    if head and (stated := re.fullmatch(r"sep=(.)\n", head[0])):
        return stated[1]
    head = [line for line in head if line.strip() and not line.startswith("# ")]
    samples: dict[str, list[Row]] = {}
    agreement: dict[str, float] = {}
    for separator in "\t;|, ":
        with suppress(csv.Error):
            rows = list(islice(_split(head, separator), SAMPLE_ROWS))
            if len(rows) > 1 and rows[-1][-1].endswith("\n"):
                rows.pop()  # Its quote is still open.
            samples[separator] = rows
            for width, count in Counter(map(len, reversed(rows))).most_common(1):
                agreement[separator] = count / len(rows) * (width > 1)
    spaced = agreement.pop(" ", 0)
    best = max(agreement, key=agreement.__getitem__, default=",")
    found = agreement.get(best, 0) > 0
    if spaced >= 0.9 and (not found or best == "\t"):
        # Spaces separate only where they stand between numbers, and not as in "1 200".
        cells = samples[best][-1]
        pieces = [cell.split() for cell in cells[:50] if not are_values([cell.strip()])[0]]
        if any(are_values(words).sum() > max(1, len(words) / 2) for words in pieces):
            return " "
    return best if found else ","
