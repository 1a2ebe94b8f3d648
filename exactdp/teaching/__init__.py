"""Worked steps, marking, and sampling beside the exact answer."""
