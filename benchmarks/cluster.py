"""What it costs to send a network's training to a Dask worker, on loopback."""

from .harness import figure, isolated, print_table, seconds

TASKS = 200
TASK_SECONDS = (0.1, 1, 10)


def _echo(shared, rows):
    """Hand back what a trained member weighs, without the training."""
    return shared[1]


def overheads():
    import numpy as np
    from distributed import LocalCluster

    from denselet import TableRegressor
    from denselet.table.cluster import on_cluster, parallel_map

    x = np.random.default_rng(0).normal(size=(10_000, 20))
    network = TableRegressor(epochs=1).fit(x, x[:, 0]).model_.networks[0]
    shared, folds = (x, network), [np.arange(len(x)) + i for i in range(TASKS)]
    local = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    with local, on_cluster(local.scheduler_address):
        parallel_map(_echo, shared, folds[:8])
        return seconds(parallel_map, _echo, shared, folds) / TASKS


def main():
    overhead = isolated(overheads)
    print(
        f"Measured with two workers on loopback: **{figure(1000 * overhead)} ms a task**, to send "
        "a fold of 10,000 rows and get a trained network back.\n"
    )
    rows = [
        [f"{task} s", *(figure(task * n / (task + n * overhead)) for n in (10, 100))]
        for task in TASK_SECONDS
    ]
    title = "An **estimate**, not a measurement, of the speed-up over one worker:"
    print_table(title, ["one task takes", "10 workers", "100 workers"], rows)
