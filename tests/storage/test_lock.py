import multiprocessing
import os
import subprocess
import sys
import time

import pytest

from masklint import MasklintError
from masklint.fixing.store import Store

HOLD = """
import sys
from masklint.fixing.store import Store

with Store(sys.argv[1]).locked():
    print(flush=True)
    input()
"""


def test_the_lock_refuses_a_second_run_and_dies_with_its_process(data):
    store = Store(data.as_posix())
    command = [sys.executable, "-c", HOLD, data.as_posix()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(MasklintError, match="Another masklint is at work"), store.locked():
            pass
        holder.kill()
    with store.locked():
        pass


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_neither_frees_nor_keeps_the_lock(data):
    store, context = Store(data.as_posix()), multiprocessing.get_context("fork")
    brief, lasting = context.Process(), context.Process(target=time.sleep, args=(30,), daemon=True)
    with store.locked():
        lasting.start()
        brief.start()
        brief.join()
        with pytest.raises(MasklintError, match="Another masklint"), store.locked():
            pass
    with store.locked():
        lasting.kill()


def test_a_lock_that_cannot_be_opened_is_not_taken_for_another_run(data):
    (data / ".masklint/lock").mkdir(parents=True)
    with pytest.raises(OSError, match="lock"), Store(data.as_posix()).locked():
        pass
