"""The conformance kit: the tests that any protocol plugin should pass. It needs pytest."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.contracts", f"{__name__}.sends")

from wirebench_core.testing.contracts import ContractConformance  # noqa: E402
from wirebench_core.testing.sends import SendConformance  # noqa: E402
from wirebench_core.testing.specimen import Specimen  # noqa: E402

__all__ = ["ContractConformance", "SendConformance", "Specimen"]
