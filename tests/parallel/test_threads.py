import threading

import pytest

from coterie.parallel import map_blocks, map_tasks, thread_limit


def test_results_come_in_block_order_also_when_nested():
    def numbers(block):
        return map_tasks(lambda number: number, range(block.start, block.stop))

    assert [number for part in map_blocks(numbers, 103, 10) for number in part] == list(range(103))


def test_one_job_stays_on_the_calling_thread():
    with thread_limit(1):
        assert set(map_tasks(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_an_error_stops_the_remaining_tasks():
    done = []

    def work(task):
        if task == 0:
            raise KeyboardInterrupt
        threading.Event().wait(0.01)
        done.append(task)

    with pytest.raises(KeyboardInterrupt):
        map_tasks(work, range(10_000))
    assert len(done) < 5000
