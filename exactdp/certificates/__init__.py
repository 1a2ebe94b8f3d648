"""Certificates: the writer, and a checker that shares no code with it."""
