"""The entry point."""

import gc
import os
import sys

from exactdp.cli.console import complain, give_up_on, stand_in_for_closed_streams


def main() -> None:
    # A small job is mostly imports, whose objects are not worth scanning for cycles, then or at exit.
    gc.set_threshold(200_000)
    # Idle OpenBLAS threads spin for 2²⁸ cycles by default, which is much of a small job's time. This makes it 2²⁰.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    stand_in_for_closed_streams()
    try:
        from exactdp.cli.commands import app

        app(prog_name="exactdp")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:  # The help and usage messages are not written by us.
        give_up_on(sys.stdout)
        complain(f"cannot write the output: {error.strerror}")
        sys.exit(2)
    finally:
        gc.freeze()
