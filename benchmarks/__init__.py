"""Timings. Nothing here is a test: run each module with `python -m benchmarks.NAME`."""
