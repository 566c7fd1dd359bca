"""The command as a process of its own."""

import gc
import sys

from coterie.cli import main


def run() -> None:
    # Imports make a million objects and next to no garbage. Collecting costs a fifth of a small
    # run, at the start and again at the exit.
    gc.set_threshold(500_000)
    sys.setswitchinterval(1e-4)  # or each short call to Polars waits 5 ms for the GIL
    try:
        main(prog_name="coterie")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
