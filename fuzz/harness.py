"""What the fuzz targets share: caps on time and memory, and the one error that input may cause."""

import resource
import sys
import warnings
from collections.abc import Callable

import atheris

CAPS = ["-timeout=20", "-rss_limit_mb=3000", "-max_len=256", "-len_control=0"]


def run(target: Callable[[atheris.FuzzedDataProvider], None]) -> None:
    """Feed `target` until libFuzzer's options on the command line say to stop."""

    def attempt(data: bytes) -> None:
        try:
            target(atheris.FuzzedDataProvider(data))
        except ValueError as error:
            if type(error) is not ValueError:  # A library's own, which names no file or column.
                raise
            cause: BaseException | None = error
            while cause := cause.__cause__:
                if isinstance(cause, MemoryError):  # Only the cap stopped it.
                    raise

    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))
    atheris.Setup([sys.argv[0], *CAPS, *sys.argv[1:]], attempt)
    atheris.Fuzz()
