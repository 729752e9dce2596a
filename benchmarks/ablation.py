"""What each part of the default recipe is worth: the change in error when it is taken away."""

from dataclasses import replace
from statistics import geometric_mean
from unittest.mock import patch

from .accuracy import score
from .harness import print_table
from .tables import SUITE

# Each turns the default list of recipes into one that lacks a part.
WITHOUT = {
    "learned curves for numbers": lambda recipes: [replace(r, number_rate=0) for r in recipes],
    "the learned input scale": lambda recipes: [replace(r, scale_rate=0) for r in recipes],
    "dropout": lambda recipes: [replace(r, dropout=0) for r in recipes],
    "weight decay": lambda recipes: [replace(r, weight_decay=0) for r in recipes],
    "averaged weights": lambda recipes: [replace(r, averaging=0) for r in recipes],
    "differing members": lambda recipes: [replace(recipes[0], activation="gelu")] * len(recipes),
    "the ensemble": lambda recipes: recipes[:1],
}


def errors(change):
    from denselet.table import recipe

    def choose(*arguments, usual=recipe.choose):
        plan = usual(*arguments)
        return plan._replace(recipes=change(plan.recipes))

    with patch.object(recipe, "choose", choose):
        return {name: score("Denselet", name, seed=0)["error"] for name in SUITE}


def main():
    whole, rows = errors(lambda recipes: recipes), []
    for part, change in WITHOUT.items():
        ratios = {name: error / whole[name] for name, error in errors(change).items()}
        worst = max(ratios, key=ratios.get)
        overall = geometric_mean(ratios.values())
        rows.append([part, f"{overall - 1:+.1%}", f"{ratios[worst] - 1:+.1%} ({worst})"])
    header = ["without", "geometric mean", "the table that misses it most"]
    print_table("The rise in error, on the first split:", header, rows)


if __name__ == "__main__":
    main()
