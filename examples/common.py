"""What every example shares: its command line, and saving its figures."""

import argparse
from pathlib import Path


def parse_arguments(description, table=None):
    """Read `--output`, and the path of `table` if the example needs one."""
    parser = argparse.ArgumentParser(description=description)
    if table:
        parser.add_argument("data", type=Path, help=f"the path of {table}")
    parser.add_argument("--output", type=Path, default="output", help="the folder for figures")
    return parser.parse_args()


def save(figure, path):
    """Write a Plotly figure as a page that opens offline."""
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.write_html(path, include_plotlyjs="directory")  # One copy of Plotly for the folder.
    print(f"Wrote {path}")
