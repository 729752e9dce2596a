"""Write identifiers, literals and blocks in C."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

WIDTH = 100
MAX_LITERAL = 4095  # Bytes. C99 promises no more.

# Identifiers are in lower case, so of all macros only those that are too need avoiding.
RESERVED = frozenset(
    re.findall(
        r"\w+",
        """
        alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t
        char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast
        consteval constexpr constinit continue decltype default delete do double dynamic_cast else
        enum errno explicit export extern false far float for friend goto i386 if imaginary inline
        int linux long math_errhandling mips mutable namespace near new noexcept noreturn not
        not_eq nullptr operator or or_eq private protected public register reinterpret_cast
        requires restrict return short signed sizeof small sparc static static_assert static_cast
        stderr stdin stdout struct sun switch template this thread_local throw true try typedef
        typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile
        wchar_t while xor xor_eq
        """,
    )
)


def identifier(name: str, fallback: str = "x") -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    joined = "_".join(re.findall("[a-z0-9]+", plain))[:48].rstrip("_") or fallback
    return f"{fallback}_{joined}" if joined[0].isdigit() else joined


def quoted(text: str | bytes) -> str:
    """A string literal in UTF-8 that can end no comment and form no trigraph."""
    data = text.encode() if isinstance(text, str) else text
    if len(data) > MAX_LITERAL:
        raise ValueError(
            f"C holds texts of up to {MAX_LITERAL:,} bytes, but {text[:40]!r}... has "
            f"{len(data):,}. Shorten it, or export to ONNX."
        )

    def escape(found: re.Match[bytes]) -> bytes:
        return b"\\" + found[0] if found[0] in b'"\\?' else b"\\%03o" % found[0][0]

    return '"' + re.sub(rb'["\\?*]|[^ -~]', escape, data).decode() + '"'


def floats(values: ArrayLike) -> list[str]:
    """The shortest literals that give these float32 values back."""
    special = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
    texts = np.asarray(values, np.float32).ravel().astype(str).tolist()
    return [special.get(text) or f"{text}f" for text in texts]


def array(declaration: str, items: Iterable[str]) -> str:
    """Define an array, with as many whole items on a line as fit."""
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([f"{declaration} = {{", *lines, "};"])


def block(head: str, lines: Iterable[str]) -> str:
    return f"{head} {{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"


def loop(index: str, count: int, *lines: str) -> str:
    head = f"for (int {index} = 0; {index} < {count}; {index}++)"
    short = len(lines) == 1 and "\n" not in lines[0] and len(head + lines[0]) < WIDTH - 8
    return f"{head} {lines[0]}" if short else block(head, lines)
