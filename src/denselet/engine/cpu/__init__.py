"""The CPU back end: render a schedule as LLVM IR, compile and cache it, and run it in threads."""
