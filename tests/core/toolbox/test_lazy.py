import threading
from concurrent.futures import ThreadPoolExecutor

from wirebench_core.toolbox.lazy import lazy


def test_it_is_worked_out_once_and_instances_do_not_wait_for_each_other():
    together = threading.Barrier(2, timeout=20)

    class Body:
        @lazy
        def place(self):
            return together.wait()

    bodies = [Body(), Body()]
    with ThreadPoolExecutor(2) as threads:
        places = list(threads.map(lambda body: body.place, bodies))
    assert sorted(places) == [0, 1]
    assert [body.place for body in bodies] == places
