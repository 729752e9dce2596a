"""Run a script as Python would, with Denselet in the place of Keras."""

import os
import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from denselet._legacy import other_spellings
from denselet.compat.scope import OutOfScopeError

STAND_INS = str(Path(__file__).with_name("stand_ins"))


def run_script(script: Path, arguments: Sequence[str]) -> bool:
    """Hand this process over to `script`. If it raises, report why and return False."""
    sys.argv = [str(script), *arguments]
    sys.path[:1] = [str(script.resolve().parent), STAND_INS]
    inherited = filter(None, [STAND_INS, os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(inherited)  # For the interpreters that it starts.
    path = str(script.absolute())
    try:
        runpy.run_path(path, run_name="__main__")
    except Exception as error:
        _report(error, path)
        return False
    return True


def _report(error: Exception, script: str) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != script:
        frames = frames.tb_next
    if isinstance(error, OutOfScopeError):
        lines = [frame.lineno for frame in traceback.extract_tb(frames) if frame.filename == script]
        print(f"{Path(script).name}, line {lines[-1]}: {error}", file=sys.stderr)
    else:
        missing = error.args[0] if isinstance(error, KeyError) and error.args else None
        for other in other_spellings(missing):
            error.add_note(
                f"If this is a copy of a history, such as a data frame, try {other!r}: a copy "
                "has each metric only under the name that `compile` was given."
            )
        sys.excepthook(type(error), error.with_traceback(frames), frames)
