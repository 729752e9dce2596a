"""Feed-forward neural networks for tables."""
