from concurrent.futures import ThreadPoolExecutor

import pytest

from analogizer import parallel
from analogizer.parallel import free_cores, occupying_a_core


def test_a_thread_at_work_takes_a_core_from_the_others_until_it_ends(monkeypatch):
    monkeypatch.setattr(parallel, "core_count", lambda: 3)
    with ThreadPoolExecutor(1) as other:
        assert occupying_a_core(free_cores) == 3
        assert occupying_a_core(lambda: other.submit(free_cores).result()) == 2
        with pytest.raises(ValueError):
            occupying_a_core(int, "x")
        assert other.submit(free_cores).result() == 3
