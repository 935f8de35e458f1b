import socket
import sys
import threading
from dataclasses import replace

import pytest

from crowdstudio.errors import CrowdStudioError
from crowdstudio.lab import pool
from crowdstudio.lab.experiment import plan, resumed, run
from crowdstudio.lab.summary import records
from crowdstudio.progress import Cancelled
from tests.crowds import simulated

STUDIES = {"mine": simulated(80)}
QUICK = ('arms = ["mv", "ds"]', "repeats = 3", "crowd = { workers = 6, regional = 0 }")
LOOPBACK = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def planned(protocol):
    return plan(protocol(*QUICK), STUDIES)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def cancel_after(count):
    def progress(step):
        if step.done >= count:
            raise Cancelled

    return progress


def test_processes_give_the_same_numbers(planned):
    assert list(records(run(planned, jobs=2))) == list(records(run(planned)))


def test_a_dask_cluster_does_the_work_and_gives_the_same_numbers(planned, cluster):
    before = cluster.scheduler.n_tasks
    results = run(planned, scheduler=cluster.scheduler_address)
    assert list(records(results)) == list(records(run(planned)))
    assert cluster.scheduler.n_tasks - before >= 3


@pytest.mark.parametrize("where", ["cluster", "processes"])
def test_cancelling_stops_parallel_work(protocol, request, tmp_path, where):
    if where == "cluster":
        options = {"scheduler": request.getfixturevalue("cluster").scheduler_address}
    else:
        options = {"jobs": 2}
    endless = plan(replace(protocol(*QUICK), repeats=1000), STUDIES)
    journal = tmp_path / "journal.jsonl"
    with pytest.raises(Cancelled):
        run(endless, cancel_after(1), journal=journal, **options)
    assert 0 < len(resumed(endless, journal).outcomes) < 100
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("trials")]


def test_a_scheduler_that_does_not_answer_is_a_plain_message(planned, monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr(pool, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(CrowdStudioError, match="No Dask scheduler answers"):
            run(planned, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_cluster_without_workers_is_a_plain_message(planned, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr(pool, "_WORKER_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(CrowdStudioError, match="has no workers"),
    ):
        run(planned, scheduler=empty.scheduler_address)


def test_without_dask_the_extra_is_named(planned, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CrowdStudioError, match=r"crowdstudio\[dask\]"):
        run(planned, scheduler="unused")


def test_a_stopped_run_resumes_even_after_a_torn_line(planned, tmp_path):
    journal = tmp_path / "new" / "journal.jsonl"
    with pytest.raises(Cancelled):
        run(planned, cancel_after(4), journal=journal)
    journal.write_bytes(journal.read_bytes()[:-9])
    again = resumed(planned, journal)
    assert len(again.outcomes) == 3
    assert list(records(run(again, journal=journal))) == list(records(run(planned)))
    assert resumed(planned, journal).complete
    assert len(journal.read_bytes().strip().splitlines()) == 4 + 3


def test_only_trials_that_would_come_out_the_same_are_reused(planned, protocol, tmp_path):
    def reused(*lines, studies=STUDIES):
        return len(resumed(plan(protocol(*lines), studies), journal).outcomes)

    arms, repeats, crowd = QUICK
    journal = tmp_path / "journal.jsonl"
    run(planned, journal=journal)
    assert reused(*QUICK) == 6
    assert reused('arms = ["any", "ds"]', "repeats = 4", crowd) == 3
    assert reused('arms = [{ model = "ds", set.rounds = 2 }]', repeats, crowd) == 0
    assert reused(*QUICK, "seed = 1") == 0
    assert reused(arms, repeats, crowd.replace("6", "7")) == 0
    assert reused(*QUICK, studies={"mine": simulated(80, seed=1)}) == 0
