"""Turn sections into one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from denselet._files import writing
from denselet._version import __version__
from denselet.report.parts import Section


def write_page(path: Path, title: str, about: str, sections: Sequence[Section]) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    scripts = [get_plotlyjs(), _asset("draw.js")]
    page = environment.from_string(_asset("page.html")).render(
        title=title,
        about=about,
        sections=sections,
        style=_asset("page.css"),
        scripts=scripts,
        hashes=map(_hash, scripts),
        version=__version__,
    )
    with writing(path) as file:
        file.write(page.encode(errors="replace"))


def _asset(name: str) -> str:
    return (files("denselet.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The page's security policy lets only the scripts with these hashes run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
