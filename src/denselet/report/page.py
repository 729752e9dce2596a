"""Turn sections into one HTML file that needs nothing else."""

import base64
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from denselet._files import writing
from denselet._version import __version__
from denselet.report.parts import Section


@dataclass(frozen=True, repr=False)
class Report:
    """One page that needs nothing else."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        with writing(Path(path)) as file:
            file.write(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        """In a frame, so that its styles and its security policy leave the notebook alone."""
        style = "width:100%;height:40em;border:0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'


def render(title: str, about: str, sections: Sequence[Section]) -> Report:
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
    return Report(page)


def _asset(name: str) -> str:
    return (files("denselet.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The page's security policy lets only the scripts with these hashes run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
