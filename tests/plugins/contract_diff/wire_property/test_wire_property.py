"""A change is breaking if one version refuses or misreads a message that the other allows."""

import os

import pytest

from tests.plugins.contract_diff.wire_property import openapis, protos, trials, wsdls
from wirebench_core.workbench import Workbench

pytestmark = pytest.mark.corpus

MUTATIONS = int(os.environ.get("WIREBENCH_TEST_MUTATIONS", "500"))
SEED = int(os.environ.get("WIREBENCH_TEST_SEED", "1"))


@pytest.mark.parametrize("protocol", [protos, wsdls, openapis], ids=["grpc", "soap", "rest"])
def test_no_break_is_missed_and_false_alarms_are_rare(corpus, tmp_path, protocol):
    with Workbench() as bench:
        tally = trials.run(bench, protocol.subjects(bench, corpus, tmp_path), MUTATIONS, SEED)
    print(tally, dict(tally.broken), *tally.false_alarms, sep="\n")
    assert not tally.misses, "\n".join(tally.misses)
    assert len(tally.false_alarms) < 0.02 * tally.harmless, "\n".join(tally.false_alarms)
    # A judge that sees no break would pass any comparison.
    assert tally.broken.total() > MUTATIONS / 4
    assert len(tally.broken) >= 8
