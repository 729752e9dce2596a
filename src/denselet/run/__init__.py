"""`denselet run`: a script written for Keras or TensorFlow, run unchanged."""
