"""Networks that are bound by arithmetic: threads, AVX2, bfloat16 and the share of the peak."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from .cases import CASES, LARGE, SMALL
from .harness import figure, isolated, print_table, seconds
from .training import microseconds_a_step

NAMES = [*SMALL, *LARGE[:2]]
SETTINGS = {
    "default": {},
    "one thread": {"threads": 1},
    "held to AVX2": {"cpu": "avx2"},
    "`mixed_bfloat16`": {"policy": "mixed_bfloat16"},
}


def time_cases(names, settings):
    import denselet
    from denselet.engine.cpu.target import compiling_for

    denselet.set_num_threads(settings.get("threads"))
    denselet.mixed_precision.set_global_policy(settings.get("policy"))
    with compiling_for(settings.get("cpu", "host")):
        return [microseconds_a_step("denselet", CASES[name]) for name in names]


def mean_step(name, epochs):
    """Not the best of several: under contention, the bad moments are the point."""
    from .peers import denselet_fit

    train = denselet_fit(CASES[name])
    train(1)
    return 1e6 * seconds(train, epochs) / (epochs * CASES[name].steps)


def peak_gigaflops():
    """Run nothing but independent multiply-adds, on every core."""
    from denselet.engine import threads
    from denselet.engine.cpu import jit, target
    from denselet.engine.cpu.llvm import ir

    processor, cores, sums, rounds = target.current(), threads.get_num_threads(), 12, 10**8
    code = ir.Function(ir.Module())
    memory = code.parameter(ir.POINTER)
    factor = memory.load(ir.floats(processor.lanes))
    totals = [code.variable(factor + i) for i in range(sums)]
    for _ in code.loop(0, rounds):
        for total in totals:
            total.set(total.get() * factor + factor)
    memory.store(sum(total.get() for total in totals))
    code.finish("run")
    object_code = jit.compile_object(code.module.render(processor.lanes), processor)
    library = jit.Library(object_code, processor)
    run = library.function("run", integers=0)
    with ThreadPoolExecutor(cores) as pool:
        buffers = [(ctypes.c_float * 16)() for _ in range(cores)]
        elapsed = min(seconds(lambda: list(pool.map(run, buffers))) for _ in range(3))
    return 2 * sums * rounds * processor.lanes * cores / elapsed / 1e9


def flops_a_step(case):
    """Three products for each layer, but two for the first, whose input needs no gradient."""
    sizes = [inputs * outputs for inputs, outputs in pairwise(case.widths)]
    return 2 * case.batch_size * (3 * sum(sizes) - sizes[0])


def main():
    times = {label: isolated(time_cases, NAMES, settings) for label, settings in SETTINGS.items()}
    rows = [[label, *map(figure, row)] for label, row in times.items()]
    print_table("Denselet's microseconds a step:", ["setting", *NAMES], rows)

    peak = isolated(peak_gigaflops)
    rows = []
    for name, epochs in (("mid", 30), ("wide", 8)):
        step = times["default"][NAMES.index(name)]
        with ThreadPoolExecutor(2) as pool:
            pair = [pool.submit(isolated, mean_step, name, epochs) for _ in range(2)]
        crowded = max(run.result() for run in pair) / isolated(mean_step, name, epochs)
        rows.append([name, f"{flops_a_step(CASES[name]) / step / 1e3 / peak:.0%}", figure(crowded)])
    header = ["case", "share of the peak", "slowdown with two trainings at once"]
    print_table(f"The measured float32 peak is {figure(peak)} GFLOP/s.", header, rows)


if __name__ == "__main__":
    main()
