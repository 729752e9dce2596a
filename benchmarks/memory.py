"""Whether a process grows as it builds and trains model after model."""

import gc

import numpy as np
import psutil

from .harness import isolated

FITS = 5000


def megabytes_after_each_thousand_fits():
    import denselet as keras

    x, sizes = np.random.default_rng(0).normal(size=(64, 5)), []
    for fit in range(1, FITS + 1):
        width = 1 + fit // 10  # 500 structures, which is more than stay loaded.
        model = keras.Sequential([keras.layers.Dense(width, "relu"), keras.layers.Dense(1)])
        model.compile("adam", "mse")
        model.fit(x, x[:, 0], verbose=0)
        if fit % 1000 == 0:
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss // 2**20)
    return sizes


def main():
    sizes = isolated(megabytes_after_each_thousand_fits)
    print(f"Megabytes in use after each 1,000 of {FITS:,} fits: {sizes}\n")


if __name__ == "__main__":
    main()
