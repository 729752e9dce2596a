"""Give a buffer to each value that passes between kernels, and reuse it after its last read."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from denselet.engine.graph import Node, Shape, owner
from denselet.engine.passes.fusion import Kernel


def allocate(
    kernels: Sequence[Kernel], size_of: Callable[[Shape], int], resize: bool = False
) -> tuple[dict[Node, int], list[int]]:
    """Return the index of each stored value's buffer, and the buffers' sizes.

    A value takes the last freed buffer of its size, which is still in the cache. With `resize` it
    takes the nearest size that is free, grown if need be, which uses less memory.
    """
    last_user: dict[Node, Kernel] = {}
    for kernel in kernels:
        members = set(kernel.nodes)
        for node in kernel.nodes:
            last_user.update({owner(arg): kernel for arg in node.args if arg not in members})

    buffers: dict[Node, int] = {}
    sizes: list[int] = []
    free: dict[int, list[int]] = defaultdict(list)  # By size.
    expiring: dict[Kernel, list[int]] = defaultdict(list)
    for kernel in kernels:
        for node in filter(last_user.__contains__, kernel.nodes):
            needed = size = size_of(node.shape)
            if resize:
                size = min(filter(free.get, free), key=lambda s: abs(s - needed), default=needed)
            if not free[size]:
                free[size].append(len(sizes))
                sizes.append(size)
            buffers[node] = index = free[size].pop()
            sizes[index] = max(size, needed)
            expiring[last_user[node]].append(index)
        for index in expiring[kernel]:
            free[sizes[index]].append(index)
    return buffers, sizes
