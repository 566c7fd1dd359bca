"""Time ours and a peer side by side, and print the ratio beside its target."""

import time
import tracemalloc


def best_time(work, budget=0.7, patience=10):
    """Seconds of the quickest call. The first may compile, so there are always at least two.

    There are six if they fit in `patience` seconds, and more while they fit in `budget`.
    """
    times = []
    while len(times) < 2 or sum(times) < (patience if len(times) < 6 else budget + times[0]):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mib(work):
    """Peak memory that `work` allocates through Python and NumPy."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def seconds(value):
    if value < 1e-3:
        return f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header():
    print("| Work | Peer | Peer's time | Ours | Times faster | Target |\n|---|---|---|---|---|---|")


def race(work, ours, peer_name, peer, target):
    """Print one row of the table that `header` starts, and return the ratio."""
    return report(work, best_time(ours), peer_name, best_time(peer), target)


def report(work, mine, peer_name, theirs, target):
    ratio = theirs / mine
    verdict = f"{target:.3g}" + ("" if ratio >= target else " (missed)")
    row(work, peer_name, seconds(theirs), seconds(mine), f"{ratio:.3g}", verdict)
    return ratio
