"""The command as a process of its own."""

import gc
import signal
import sys
from _thread import interrupt_main
from threading import Timer
from traceback import walk_stack
from types import FrameType

from coterie.cli import INTERRUPTED, main


def _interrupt(signum: int, frame: FrameType | None) -> None:
    """LLVM calls back into Python, where an exception would be lost. So Ctrl-C waits for it."""
    modules = (caller.f_globals.get("__name__", "") for caller, _ in walk_stack(frame))
    if not any(module.startswith("llvmlite.binding") for module in modules):
        raise KeyboardInterrupt
    Timer(0.001, interrupt_main).start()


def run() -> None:
    # Imports make a million objects and next to no garbage. Collecting costs a fifth of a small
    # run, at the start and again at the exit.
    gc.set_threshold(500_000)
    sys.setswitchinterval(1e-4)  # or each short call to Polars waits 5 ms for the GIL
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        main(prog_name="coterie")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            # Dying by the signal waits for no thread, and stops a shell's loop too.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)
        raise
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
