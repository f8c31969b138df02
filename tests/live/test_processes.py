"""Forks, and the manual's example of several workers."""

import json
import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import smpy_nonstationary as sn
from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the system cannot fork")


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    try:
        assert receiver.poll(30), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize("seed", [None, 0])
def test_forked_workers_have_draws_and_ids_of_their_own(seed):
    router = sn.Router(range(10), 0.1, seed, window=60)
    inherited = router.choose()

    def work():
        return router.resolve(inherited.id, 1), [router.choose() for _ in range(20)]

    resolved, logs = zip(in_a_fork(work), in_a_fork(work), work(), strict=True)
    assert all(resolved)
    assert len({tuple(log) for log in logs}) == 3
    assert len({decision.id for log in logs for decision in log}) == 60


def test_a_fork_waits_for_a_call_in_another_thread(monkeypatch):
    router, is_inside = sn.Router(["a"]), threading.Event()
    columns = router._pending.columns

    def slowly():
        is_inside.set()
        time.sleep(0.2)
        return columns()

    monkeypatch.setattr(router._pending, "columns", slowly)
    storing = threading.Thread(target=router.to_json)
    storing.start()
    is_inside.wait()
    assert in_a_fork(router.choose) == ("a", 1.0)
    storing.join()


def test_the_manuals_workers_share_one_router_that_survives_a_restart():
    page = (ROOT / "docs" / "router.md").read_text()
    Path("workers.py").write_text(re.search(r"^# workers\.py\n.*?(?=^```)", page, re.S | re.M)[0])
    for run in (1, 2):
        subprocess.run([sys.executable, "workers.py"], check=True, timeout=120)
        text = Path("router.json").read_text()
        assert json.loads(text)["pending"]["open.id"]
        north, south = sn.Router.from_json(text, clock=lambda: time.time() + 600).summary()
        assert north["trials"] + south["trials"] == run * 3 * 1000
    assert south["trials"] > 2 * north["trials"]
