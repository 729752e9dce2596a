"""From an ordinary table to a trained model."""
