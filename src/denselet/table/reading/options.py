"""What a user can state about a file, instead of leaving it to be worked out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each field is also an option of the commands: `skip_rows` is `--skip-rows`."""

    separator: str | None = None  # One character; " " stands for any run of spaces and tabs.
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None  # Rows above the header.
    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()  # More marks for a missing value.
    sheet: str | None = None
    pad_rows: bool = False  # Whether a short row ends in missing values, or is an error.
    keep_totals: bool = False  # Whether a row that adds up others is data all the same.

    def __post_init__(self) -> None:
        marks = [self.missing] if isinstance(self.missing, str) else self.missing
        object.__setattr__(self, "missing", tuple(map(str, marks)))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                f"Expected one character or 'tab' to separate, got {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"Expected '.' or ',' as the decimal mark, got {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"Expected 0 or more rows to skip, got {self.skip_rows}.")
