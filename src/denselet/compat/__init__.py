"""Keras's older spellings and module paths, and the parts of it that Denselet leaves out."""
