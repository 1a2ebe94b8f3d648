"""The entry point."""

import gc
import sys


def main() -> None:
    # A small job is mostly imports, whose objects are not worth scanning for cycles, then or at exit.
    gc.set_threshold(200_000)
    try:
        from exactdp.cli.commands import app

        app(prog_name="exactdp")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
