"""`pytest --wirebench PROJECT` makes each saved request and each sequence a test.

pytest imports this at every start, so without that option it only declares the options.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

RUN_OPTIONS: dict[str, dict[str, Any]] = {
    "env": {"metavar": "ENV", "help": "The environment to use."},
    "var": {"metavar": "KEY=VALUE", "action": "append", "help": "Lay a property over its own."},
    "tag": {"metavar": "TAG", "action": "append", "help": "Keep only what has such a tag."},
    "skip-tag": {"metavar": "TAG", "action": "append", "help": "Leave out what has this tag."},
    "data": {"metavar": "FILE", "help": "A test for each row of a CSV or JSON file."},
    "data-encoding": {"metavar": "NAME", "help": "That file's encoding, if not UTF-8."},
    "seed": {"metavar": "N", "help": "Repeat the random values of an earlier run."},
    "baseline": {"action": "store_true", "help": "Compare each response with its golden."},
    "require-baseline": {"action": "store_true", "help": "A missing golden is an error."},
    "require-assertions": {"action": "store_true", "help": "Checking nothing is an error."},
    "retry": {"metavar": "N", "help": "Try up to N more times, where that can do no harm."},
    "timeout": {"metavar": "MS", "help": "The deadline of every send."},
    "sla": {"metavar": "MS", "help": "Fail a slower response."},
    "insecure": {"action": "store_true", "help": "Do not check TLS certificates."},
}
"""Each is `--wirebench-NAME` here, and means what `--NAME` means to `wirebench run`."""


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("wirebench", "Wirebench projects as tests")
    group.addoption(
        "--wirebench", metavar="PROJECT", help="Run this project's requests and sequences as tests."
    )
    group.addoption(
        "--wirebench-allow-env",
        metavar="NAME",
        action="append",
        default=[],
        help="Let the project read this process variable.",
    )
    group.addoption(
        "--wirebench-trust-secret-sources",
        metavar="HASH",
        help="Run the workspace's secret sources if they have this hash, or `any`.",
    )
    group.addoption(
        "--wirebench-env-file",
        metavar="FILE",
        action="append",
        default=[],
        help="Read secrets from this dotenv file.",
    )
    group.addoption(
        "--wirebench-plugin-file",
        metavar="FILE",
        action="append",
        default=[],
        help="Load this Python file as a Wirebench plugin.",
    )
    for name, settings in RUN_OPTIONS.items():
        group.addoption(f"--wirebench-{name}", **settings)


def pytest_configure(config: "pytest.Config") -> None:
    if config.getoption("--wirebench") is not None:
        from wirebench_pytest.session import activate

        activate(config)
