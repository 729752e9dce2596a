"""What `fit`, `evaluate` and `predict` do: trace a step, and run it over the data."""
