"""Checks a document more strictly than its import does, with no network."""

from wirebench_core.model.findings import Defect
from wirebench_rest.linting.schemas import check_examples, check_schemas
from wirebench_rest.linting.structure import Structure
from wirebench_rest.openapi.compiler import Compiler
from wirebench_rest.openapi.documents import Documents


def lint(documents: Documents) -> list[Defect]:
    """What the libraries find, at places where the import has not found something already."""
    compiler = Compiler(documents)
    contract = compiler.compile()
    structure = Structure(documents)
    structure.check()
    check_schemas(documents, [*structure.schemas, *compiler.definitions.origins.values()])
    examples = [example for converter in compiler.converters for example in converter.examples]
    check_examples(documents, examples, contract.definitions)
    known = {problem.where for problem in contract.problems}
    return [defect for defect in documents.defects if defect.where not in known]
