"""Render a formula as one C99 source file and its header."""

import re
from pathlib import Path

from denselet._version import __version__
from denselet.engine.memory import ceil_div
from denselet.export.c import body, interfaces, library, text
from denselet.export.formula import Formula
from denselet.export.names import Names

MAX_STACK = 4 * 2**20

HEADER = """\
/* A model exported by Denselet {version}. It allocates nothing and keeps no state, so any
 * number of threads may call it. A call takes about {stack:,} KB of stack. */

#ifndef {guard}
#define {guard}

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}
{signature};

#ifdef __cplusplus
}}
#endif

#endif
"""


def render(formula: Formula, path: Path) -> dict[Path, bytes]:
    stem = path.stem if path.suffix in (".c", ".h") else path.name
    if not stem.isprintable() or re.search(r"""["'\\?]""", stem):
        raise ValueError(f"Expected a file name that `#include` can take, but got {stem!r}.")
    prefix = text.identifier(stem, "model")
    public = {f"{prefix}_{name}" for name in ("predict", "row", "labels")}
    names = Names(text.RESERVED | library.NAMES | body.CALLED | public)
    if formula.encoder:
        interface = interfaces.of_table(formula, formula.encoder, prefix, names)
    else:
        interface = interfaces.of_network(formula, prefix, names)
    if interface.stack > MAX_STACK:
        raise ValueError(
            f"A model in C may take up to {MAX_STACK:,} bytes of stack, but this one would take "
            f"{interface.stack:,}. Export it to ONNX."
        )

    header = HEADER.format(
        version=__version__,
        stack=ceil_div(interface.stack, 1024),
        guard=f"DENSELET_{prefix.upper()}_H",
        declarations="\n".join(interface.declarations),
        signature=interface.signature,
    )
    function = text.block(interface.signature, interface.lines)
    parts = [
        f"/* Exported by Denselet {__version__}. The header says how to call it. */",
        library.PROLOGUE,
        f'#include "{stem}.h"',
        *interface.settings,
        *library.called_by("\n".join(interface.lines)),
        *interface.tables,
        function + "\n",
    ]
    files = {".c": "\n\n".join(parts), ".h": header}
    return {path.with_name(stem + suffix): code.encode() for suffix, code in files.items()}
