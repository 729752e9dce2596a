"""The compiler: a graph of primitives goes in, a native loop over batches comes out.

The stages, in order: `graph`, `gradients`, `simplify`, `schedule`, `llvm`, `cache`, `program`.
"""
