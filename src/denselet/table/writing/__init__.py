"""The files that the commands write: predictions, and a training run's folder."""
