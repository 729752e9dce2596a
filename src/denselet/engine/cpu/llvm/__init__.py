"""Render kernels and programs as textual LLVM IR. Nothing here calls LLVM."""
