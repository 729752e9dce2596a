"""Trace a formula into a step, and run it over rows. Nothing here knows of layers."""
