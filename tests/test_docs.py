"""The manual's examples run, with their training cut short, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from denselet.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPT = """
import keras
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
"""
# What a page takes its reader to have already: commands that were run, and names in Python.
EARLIER_COMMANDS = {"export.md": "denselet train titanic.csv --target Survived --out run"}
EARLIER_CODE = {
    "saving.md": SCRIPT.replace("import keras", "import denselet as keras")
    + "load_model, pinball = keras.models.load_model, keras.losses.mean_absolute_error"
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """The `denselet` lines, apart from those that need the reader's own cluster."""
    lines = "\n".join([EARLIER_COMMANDS.get(page.name, ""), *blocks(page, "sh")]).splitlines()
    return [line for line in lines if line.startswith("denselet ") and "--scheduler" not in line]


def python(*arguments):
    process = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """A folder with a small stand-in for each file that the manual names."""
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), 150

    def table(*numbers, **choices):
        columns = {name: rng.uniform(1, 90, rows).round(1) for name in numbers}
        return pd.DataFrame(columns | {name: rng.choice(c, rows) for name, c in choices.items()})

    customers = table("tenure", Churn=["No", "Yes"]).assign(customerID=range(rows))
    for name in ("customers", "new", "later"):
        customers.to_csv(f"{name}.csv", index=False)
    customers.to_excel("customers.xlsx", index=False)
    for name in ("houses", "listings"):
        table("area", "price").to_csv(f"{name}.csv", index=False)
    sales = table("size", store=[1, 2, 3], sold=["no", "yes"]).assign(id=range(rows))
    sales.to_csv("sales.csv", index=False)
    for folder in (Path("sales"), Path("new")):
        folder.mkdir()
        sales.to_parquet(folder / "1.parquet")
    texts = {name: ["p", "q"] for name in ("Sex", "Ticket", "Cabin", "Embarked", "Survived")}
    table("Pclass", "Age", "SibSp", "Parch", "Fare", **texts).to_csv("titanic.csv", index=False)
    Path("train.py").write_text(SCRIPT)


@pytest.mark.usefixtures("readers_files")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda page: page.name
)
def test_examples_run(page):
    for line in commands(page):
        words = shlex.split(re.sub(r"--time-limit \d+", "--time-limit 1", line), comments=True)
        if words[1] == "run":  # It takes over the name `keras`, so it needs its own process.
            python("-m", *words)
            continue
        if words[1] in ("train", "tune"):
            words += ["--preset", "fast"]
        result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
    if code := blocks(page, "python"):
        python("-c", "\n".join([EARLIER_CODE.get(page.name, ""), *code]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [p.name for p in pages if f"(docs/{p.name})" not in readme.read_text("utf-8")] == []
