"""The `exactdp` command: options, one library call, a report."""
