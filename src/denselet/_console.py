"""What standard output is able to show."""

import sys

_ASCII_LINES = str.maketrans("━─┃│┏┳┓┡╇┩├┼┤└┴┘", "=-||++++++++++++")


def is_notebook() -> bool:
    """Whether output goes to a Jupyter or Colab cell."""
    return type(sys.stdout).__module__.startswith(("ipykernel", "google.colab"))


def is_terminal() -> bool:
    """Whether output goes to a terminal. A script's own stand-in may have no `isatty`."""
    return hasattr(sys.stdout, "isatty") and sys.stdout.isatty()


def printable(text: str) -> str:
    """Redraw bars and tables in ASCII if the output's encoding lacks their characters."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_ASCII_LINES).encode(encoding, "replace").decode(encoding)
    return text
