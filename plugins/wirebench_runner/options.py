"""The arguments of `run` and `secrets list`, and the combinations that make no sense."""

import re
from typing import Annotated, Literal, Protocol

from msgspec import Meta

from wirebench_core.errors import UsageError
from wirebench_core.model.verb import Input, about

MAX_JOBS = 256
MAX_RETRIES = 100

_DAY_MS = 86_400_000
_Milliseconds = Annotated[int, Meta(ge=1, le=_DAY_MS)]

# The options that `run` shares with other commands that test a service.
Reporters = Annotated[
    tuple[str, ...],
    about(
        "cli, junit=FILE, json=FILE or html=FILE. With no FILE: stdout.",
        metavar="KIND",
        only="terminal",
    ),
]
Timeout = Annotated[_Milliseconds | None, about("The deadline of every send.", metavar="MS")]
Delay = Annotated[int, Meta(ge=0, le=_DAY_MS), about("Wait between sends.", metavar="MS")]
Jobs = Annotated[
    int, Meta(ge=1, le=MAX_JOBS), about("Send up to N requests side by side.", metavar="N")
]
Quiet = Annotated[bool, about("Print only what did not pass.", flags=("-q",), only="terminal")]
Verbose = Annotated[
    bool, about("Print every check, and the messages of a failure.", flags=("-v",), only="terminal")
]
NoColor = Annotated[bool, about("Print no colour, as NO_COLOR does.", only="terminal")]


class Reporting(Protocol):
    """The options of any command that runs units and reports rows."""

    @property
    def reporter(self) -> tuple[str, ...]: ...
    @property
    def jobs(self) -> int: ...
    @property
    def bail(self) -> bool: ...
    @property
    def quiet(self) -> bool: ...
    @property
    def verbose(self) -> bool: ...
    @property
    def no_color(self) -> bool: ...


class MergeOptions(Input, frozen=True, kw_only=True):
    reports: Annotated[
        tuple[str, ...],
        Meta(min_length=1),
        about("A file that --reporter json wrote.", positional=True, metavar="REPORT"),
    ]
    reporter: Reporters = ()
    quiet: Quiet = False
    verbose: Verbose = False
    no_color: NoColor = False

    @property
    def jobs(self) -> int:
        return 1

    @property
    def bail(self) -> bool:
        return False


class Selection(Input, frozen=True, kw_only=True):
    project: Annotated[
        str | None,
        about(
            "The project; or for `run`, a Postman collection or a Bruno folder. "
            "Default: the nearest project at or above this folder.",
            positional=True,
            metavar="PATH",
            only="terminal",
        ),
    ] = None
    selectors: Annotated[
        tuple[str, ...],
        about(
            "A container, folder, operation or request, by its item path or its path on disk; "
            "or a request's name, if unique. "
            "Default: every request and sequence.",
            positional=True,
            metavar="SELECTOR",
        ),
    ] = ()
    environment: Annotated[
        str | None,
        about(
            "The environment to use; needed if the project has any. For Postman, its file.",
            flags=("-e", "--env", "--environment"),
            metavar="ENV",
        ),
    ] = None
    var: Annotated[
        dict[str, str],
        about(
            "Lay a property over the environment's.",
            flags=("--var", "--env-var"),
            metavar="KEY=VALUE",
        ),
    ] = {}
    sequence: Annotated[
        tuple[str, ...], about("Choose a sequence by name; '*' is all of them.", metavar="NAME")
    ] = ()
    tag: Annotated[
        tuple[str, ...], about("Keep only what has one of these tags.", metavar="TAG")
    ] = ()
    skip_tag: Annotated[tuple[str, ...], about("Leave out what has this tag.", metavar="TAG")] = ()


class RunOptions(Selection, frozen=True, kw_only=True):
    baseline: Annotated[bool, about("Compare each response with its golden.")] = False
    require_baseline: Annotated[bool, about("With --baseline, a missing golden is an error.")] = (
        False
    )
    update_baseline: Annotated[bool, about("Write the goldens that differ or are missing.")] = False
    against: Annotated[
        str | None,
        about("Send each safe request to this environment too, and compare.", metavar="ENV"),
    ] = None
    ignore: Annotated[
        tuple[str, ...],
        about("With --against, overlook this path, such as //updatedAt.", metavar="RULE"),
    ] = ()
    safe_tag: Annotated[
        tuple[str, ...],
        about("With --against, a request with this tag changes nothing.", metavar="TAG"),
    ] = ()
    coverage: Annotated[bool, about("Report the operations and outcomes never met.")] = False
    reporter: Reporters = ()
    dry_run: Annotated[bool, about("List what would be sent, and where. Send nothing.")] = False
    bail: Annotated[bool, about("Skip the rest once something does not pass.")] = False
    timeout: Timeout = None
    sla: Annotated[
        _Milliseconds | None,
        about("Fail a slower response, unless it has an sla of its own.", metavar="MS"),
    ] = None
    require_assertions: Annotated[bool, about("A request that checks nothing is an error.")] = False
    insecure: Annotated[bool, about("Do not check TLS certificates.")] = False
    retry: Annotated[
        int,
        Meta(ge=0, le=MAX_RETRIES),
        about("Try up to N more times, where that can do no harm.", metavar="N"),
    ] = 0
    delay: Delay = 0
    data: Annotated[
        str | None,
        about("Run once for each row of a CSV or JSON file.", flags=("-d",), metavar="FILE"),
    ] = None
    data_encoding: Annotated[
        str | None,
        about("The encoding of --data, such as windows-1252. Default: UTF-8.", metavar="NAME"),
    ] = None
    iterations: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        about("Run N times; with --data, its rows take turns.", flags=("-n",), metavar="N"),
    ] = None
    data_overrun: Annotated[
        Literal["wrap", "stop", "repeat-last"],
        about("What --iterations does past the last row of --data."),
    ] = "wrap"
    seed: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        about("Repeat the random values of the run that reported this seed.", metavar="N"),
    ] = None
    jobs: Jobs = 1
    shard: Annotated[str | None, about("Run only part I of N, such as 2/4.", metavar="I/N")] = None
    folder: Annotated[
        tuple[str, ...], about("Of a collection, run only this folder or request.", metavar="NAME")
    ] = ()
    globals: Annotated[
        str | None, about("A collection's file of globals.", flags=("-g",), metavar="FILE")
    ] = None
    global_var: Annotated[
        dict[str, str], about("Set a global of a collection.", metavar="KEY=VALUE")
    ] = {}
    timeout_script: Annotated[
        _Milliseconds | None, about("The time limit of each script of a collection.", metavar="MS")
    ] = None
    quiet: Quiet = False
    verbose: Verbose = False
    no_color: NoColor = False

    def refuse_conflicts(self) -> None:
        if self.folder or self.globals or self.global_var or self.timeout_script:
            raise UsageError(
                "invalid-input",
                "--folder, --globals, --global-var and --timeout-script are for a Postman or Bruno "
                "collection. In a project, name a folder after the path, and use --var.",
            )
        if self.update_baseline and (self.baseline or self.require_baseline):
            flag = "--baseline" if self.baseline else "--require-baseline"
            raise UsageError(
                "invalid-input", f"--update-baseline cannot go with {flag}. Leave one out."
            )
        if self.require_baseline and not self.baseline:
            raise UsageError("invalid-input", "--require-baseline needs --baseline. Add it.")
        if self.against is not None and self.update_baseline:
            raise UsageError(
                "invalid-input", "--update-baseline cannot go with --against. Leave one out."
            )
        if self.against is None and (self.ignore or self.safe_tag):
            flag = "--ignore" if self.ignore else "--safe-tag"
            raise UsageError("invalid-input", f"{flag} needs --against. Add it.")
        if wrong := next((rule for rule in self.ignore if rule.startswith(("$.", "$["))), None):
            raise UsageError(
                "invalid-input", f"'{wrong}' is JSONPath. Write a rule with slashes, as in /a/*/id."
            )
        if self.dry_run and (self.against or self.coverage):
            flag = "--against" if self.against else "--coverage"
            raise UsageError("invalid-input", f"--dry-run cannot go with {flag}. Leave one out.")
        if self.quiet and self.verbose:
            raise UsageError("invalid-input", "-q cannot go with -v. Leave one out.")

    def part(self) -> tuple[int, int]:
        """The shard's number, from 1, and how many there are."""
        found = re.fullmatch(
            r"([0-9]{1,6})/([0-9]{1,6})", "1/1" if self.shard is None else self.shard
        )
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError(
                "invalid-input",
                f"--shard takes I/N with I from 1 to N, as in 2/4; got '{self.shard}'.",
            )
        return int(found[1]), int(found[2])
