"""Ask a model what it would predict if some columns were otherwise."""
