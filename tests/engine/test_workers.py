import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import masklint
from masklint.engine.workers import Workers, usable_cores
from masklint.testing import write_files
from tests.drawing import sound


def slow_square(number):
    time.sleep(0.004)
    if number == 50:
        os._exit(9)
    return number * number


def test_an_item_that_kills_its_worker_costs_only_itself():
    with Workers(jobs=2, processes=True) as workers:
        results = list(workers.map(slow_square, range(70), "", on_death=lambda number: "killed"))
    assert results == ["killed" if number == 50 else number * number for number in range(70)]


def test_results_do_not_depend_on_who_does_the_work(data):
    write_files(data, sound(20, extension="jpg"))
    alone = masklint.check(data, jobs=1, cache=False, deep=True)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:  # as on Windows
        assert masklint.check(data, executor=pool, cache=False, deep=True) == alone
        assert masklint.evaluate(data, executor=pool) == masklint.evaluate(data, jobs=1)
        assert len(masklint.fix(data, executor=pool).fixed) == 20


def test_cores_respect_affinity_and_a_containers_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(Path, "read_text", lambda _: "max 100000")
    assert usable_cores() == 8
    monkeypatch.setattr(Path, "read_text", lambda _: "250000 100000")
    assert usable_cores() == 3
