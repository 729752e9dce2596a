"""The last stages of the compiler, and the only ones that know LLVM."""
