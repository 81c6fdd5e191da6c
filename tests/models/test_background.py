import threading

import pytest

from transcriber.models import background


def test_the_thread_that_started_the_loads_joins_in():
    both = threading.Barrier(2, timeout=20)
    with background.loading(2):
        loads = [background.start(both.wait) for _ in range(2)]
    assert sorted(load.result() for load in loads) == [0, 1]


def test_a_load_that_fails_is_raised_at_the_end_of_the_outermost_block():
    reached = []
    with pytest.raises(ZeroDivisionError), background.loading(2):
        with background.loading(2):
            background.start(lambda: 1 / 0)
        reached.append(True)
    assert reached
