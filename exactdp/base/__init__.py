"""Errors, limits, progress, arrays and graphs, used by every layer."""
