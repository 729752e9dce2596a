"""`denselet tune`: `train`, with a search before the model is chosen."""

from typing import Annotated

from typer import Option

from denselet.cli.train import command

_TimeLimit = Annotated[
    float, Option(metavar="SECONDS", help="For the search and the training around it.")
]

tune = command(
    "tune",
    "Search for better settings than the default's, then train and test as `train` does.",
    {"tuned": True, "cv": None},
    time_limit=(_TimeLimit, 60.0),
)
