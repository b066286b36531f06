"""Jobs that the event loop's own thread does, and the stand-in for one that stays away."""

import asyncio
import sys
import threading
from unittest import mock

import pytest

from wirebench_core.mcp import workers
from wirebench_core.mcp.errands import Errands
from wirebench_core.mcp.stdio import new_event_loop
from wirebench_core.toolbox.deadline import cancellation


@pytest.fixture(params=[asyncio.new_event_loop, new_event_loop], ids=["standard", "server's"])
def converse(request):
    """Run `conversation(workers)`, in which every job counts as brisk."""

    def converse(conversation):
        async def main():
            calls = workers.Workers(errands)
            await calls.run(int)
            await asyncio.wait_for(conversation(calls), 20)

        with (
            asyncio.Runner(loop_factory=request.param) as runner,
            mock.patch.object(workers, "_is_brisk", return_value=True),
        ):
            errands = Errands(runner.get_loop())
            errands.run(main())

    return converse


def test_a_brisk_job_stays_on_the_loops_thread_and_may_run_a_loop_of_its_own(converse):
    async def thread():
        return threading.get_ident()

    async def conversation(calls):
        here = threading.get_ident()
        assert await calls.run(lambda: asyncio.run(thread())) == here

    converse(conversation)


def test_an_errand_that_hangs_holds_up_no_other_job_and_is_answered_in_the_end(converse):
    release = threading.Event()

    async def conversation(calls):
        hung = asyncio.create_task(calls.run(lambda: release.wait(20)))
        await asyncio.sleep(0)
        assert [await calls.run(lambda: "other") for _ in range(3)] == ["other"] * 3
        assert not hung.done()
        release.set()
        assert await hung is True

    converse(conversation)


def test_an_errand_that_hangs_is_cancelled_and_does_not_hold_up_the_end(converse):
    started, noticed, release = threading.Event(), threading.Event(), threading.Event()

    def hang():
        started.set()
        if cancellation.get().wait(20):
            noticed.set()
        release.wait()

    async def conversation(calls):
        hung = asyncio.create_task(calls.run(hang))
        while not started.is_set():
            await asyncio.sleep(0.001)
        hung.cancel()

    converse(conversation)
    assert noticed.wait(20)
    release.set()


def test_jobs_that_come_together_run_side_by_side(converse):
    together = threading.Barrier(8, timeout=20)

    async def conversation(calls):
        places = await asyncio.gather(*(calls.run(together.wait) for _ in range(8)))
        assert sorted(places) == list(range(8))

    converse(conversation)


def test_an_errand_that_exits_fails_alone(converse):
    async def conversation(calls):
        with pytest.raises(RuntimeError, match="SystemExit"):
            await calls.run(sys.exit)
        assert await calls.run(lambda: "next") == "next"

    converse(conversation)


def test_a_failure_on_the_loop_reaches_the_caller(converse):
    async def conversation(calls):
        raise LookupError

    with pytest.raises(LookupError):
        converse(conversation)


@pytest.mark.parametrize(
    ("seconds", "computing", "is_brisk"),
    [(0.0005, 0.0004, True), (0.003, 0.0005, False), (0.05, 0.05, False), (0.0005, 0, False)],
    ids=["computes", "waits", "long", "coarse clock"],
)
def test_a_job_that_waits_or_is_long_is_not_brisk(seconds, computing, is_brisk):
    assert workers._is_brisk(seconds, computing) is is_brisk
