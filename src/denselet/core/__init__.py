"""What formulas are written with: tensors, variables, and the trace that records their use."""
