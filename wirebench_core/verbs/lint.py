"""`lint`: where a contract breaks its own specification."""

from wirebench_core.model.findings import Defect
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.toolbox.tables import counted
from wirebench_core.verbs.importing import ContractSource
from wirebench_core.workbench import Workbench


class LintInput(Input, frozen=True, kw_only=True):
    source: ContractSource


class Linted(Result, frozen=True, kw_only=True):
    format: str
    problems: list[Defect]

    def render(self) -> str:
        lines = [problem.render() for problem in self.problems]
        return "\n".join([*lines, counted(len(self.problems), "problem")])

    def exit_code(self) -> int:
        return 1 if self.problems else 0


@verb("lint", example="wirebench lint openapi.yaml")
def lint(bench: Workbench, arguments: LintInput) -> Linted:
    """Check a contract against its specification, and list each problem with its place."""
    source, contract = bench.read_contract(arguments.source)
    with bench.console.working("Checking the contract"):
        problems = dict.fromkeys([*contract.problems, *bench.plugins.lint(contract.kind, source)])
    return Linted(format=contract.format, problems=list(problems))
