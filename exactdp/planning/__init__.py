"""Bellman operators, the iterations built from them, and the solver."""
