"""The compiler: a graph of primitives goes in, a native loop over batches comes out.

`graph`, `memory` and `gradients` build a step, `passes` plan its kernels, `cpu` renders and
compiles them, and `program` runs the result.
"""
