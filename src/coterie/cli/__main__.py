"""The command as a process of its own."""

import gc

from coterie.cli import main


def run() -> None:
    # Imports make a million objects and next to no garbage. Collecting costs a fifth of a small
    # run, at the start and again at the exit.
    gc.set_threshold(500_000)
    try:
        main(prog_name="coterie")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
