"""The HTML report: one file, with no script and nothing to fetch."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from wirebench_core.console import printable
from wirebench_runner.reporters import coverage
from wirebench_runner.reporters.wording import Wording, facts, message_text, totals
from wirebench_runner.results import Report


def document(report: Report, wording: Wording, project_name: str) -> bytes:
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = jinja.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    page = template.render(
        report=report,
        project_name=project_name,
        totals=totals(report),
        coverage=coverage,
        facts=facts,
        findings=wording.findings,
        message_text=message_text,
    )
    return printable(page).encode(errors="replace")
