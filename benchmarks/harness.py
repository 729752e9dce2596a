"""Measuring in a process of its own, and printing the results."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent

# The first two hold OpenBLAS to an older kernel, which would slow the peers built on NumPy. The
# last would have every process compile Python source, which an installed package does not.
HANDICAPS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"}

CALL = """
import json, sys
from {module} import {function} as measure
result = measure(*json.loads(sys.argv[1]))
print("\\n" + json.dumps(result))
"""


def isolated(function, *arguments, cache=None):
    """Call a benchmark's function in a new process; arguments and result travel as JSON.

    No library then meets another's thread pools, imports or compiled code.
    """
    module = sys.modules[function.__module__].__spec__.name  # Its real name, even as __main__.
    code = CALL.format(module=module, function=function.__name__)
    return json.loads(run_python(code, json.dumps(arguments), cache=cache).splitlines()[-1])


def run_python(code, *arguments, cache=None):
    """Return what `code` prints in a new process, whose compile cache is `cache` if given."""
    settings = environment() | ({"DENSELET_CACHE_DIR": cache} if cache else {})
    command = [sys.executable, "-c", code, *arguments]
    process = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"A measurement failed with status {process.returncode}:\n{process.stderr}")
    return process.stdout


def environment():
    kept = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    return kept | {"KERAS_BACKEND": "tensorflow"}


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def figure(number):
    """Three significant digits, or the whole number where it has more."""
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def print_table(title, header, rows):
    """Print Markdown, with a label in the first column and numbers in the rest."""
    print(f"{title}\n")
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print(f"| {' | '.join(cells)} |")
    print()
