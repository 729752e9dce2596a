"""Typed rows with their targets, in memory or on disk."""

from denselet.table.data.dataset import Dataset, Files
from denselet.table.data.rows import Roles, Rows, Rule

__all__ = ["Dataset", "Files", "Roles", "Rows", "Rule"]
