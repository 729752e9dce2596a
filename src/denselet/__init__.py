"""Feed-forward neural networks for tables: `import denselet as keras`.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import _signal  # Unlike `signal`, it is loaded already.
import os as _os
import sys


def _is_command() -> bool:
    """Whether Python was started as `denselet` or `python -m denselet`."""
    if sys.argv[:1] == ["-m"] and len(sys.argv) <= len(sys.orig_argv):
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "denselet"
    return _os.path.basename("".join(sys.argv[:1])) in ("denselet", "denselet.exe")


# This file is the first of ours that the command runs, and there is nothing to tidy up yet.
if _is_command() and _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
    try:  # noqa: SIM105
        _signal.signal(_signal.SIGINT, lambda *_: _os._exit(130))
    except ValueError:  # Not the main thread.
        pass

import lazy_loader  # noqa: E402

from denselet.compat.imports import AliasFinder, module_getattr  # noqa: E402

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = module_getattr(__name__, _load)
sys.meta_path.append(AliasFinder)
