"""The command as a process of its own."""

import gc
import signal
from _thread import interrupt_main
from threading import Timer
from traceback import walk_stack
from types import FrameType

from coterie.cli import INTERRUPTED, main

# Ctrl-C, `kill` and a closed terminal all unwind the command, so that its drafts are removed.
_ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
_received = [signal.SIGINT]
_retries: list[Timer] = []


def _interrupt(signum: int, frame: FrameType | None) -> None:
    """LLVM calls back into Python, where an exception would be lost. So the signal waits for it."""
    _received.append(ending := signal.Signals(signum))
    # One retry at a time: a second interruption would break into the cleaning up after the first.
    while _retries:
        _retries.pop().cancel()
    modules = (caller.f_globals.get("__name__", "") for caller, _ in walk_stack(frame))
    if not any(module.startswith("llvmlite.binding") for module in modules):
        raise KeyboardInterrupt
    _retries.append(retry := Timer(0.001, interrupt_main, [ending]))
    retry.start()


def run() -> None:
    # Imports make a million objects and next to no garbage. Collecting costs a fifth of a small
    # run, at the start and again at the exit.
    gc.set_threshold(500_000)
    for ending in _ENDINGS:
        if signal.getsignal(ending) in (signal.default_int_handler, signal.SIG_DFL):
            signal.signal(ending, _interrupt)
    try:
        main(prog_name="coterie")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            # Dying by the signal waits for no thread, and stops a shell's loop too.
            signal.signal(_received[-1], signal.SIG_DFL)
            signal.raise_signal(_received[-1])
        raise
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
