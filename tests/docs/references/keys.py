"""docs/keys.md, from the types that read the project's files, and their docstrings."""

import ast
import inspect
import re
from decimal import Decimal
from itertools import pairwise
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Struct, UnsetType, structs

from tests.docs.references.markdown import table
from wirebench_core.checking.expectation import Expectation, Expected, Scalar
from wirebench_core.model.auth import Auth
from wirebench_core.model.checks import Assertion

HEAD = """# Keys of the files

Every key of a [project's](project-format.md) files, with its values and its default. Keys in bold
are required. A key that ends in `Env` names a [secret](auth.md#secrets), and has a twin that ends
in `Ref`. [schemas/](schemas/) has the same for an editor.
"""

# A heading for each type, by chapter. A base that has none lends its keys to its subclasses.
CHAPTERS = {
    "The project": {
        "wirebench.yaml": "core.project.layout:ProjectFile",
        "Project settings": "core.project.layout:Settings",
        "Credential names": "core.project.layout:CredentialNames",
        "Environment": "core.project.layout:EnvironmentFile",
        "Any file": "core.model.files:Head",
        "Any container": "core.model.files:ContainerFile",
        "Folder": "core.model.files:FolderFile",
        "Any request": "core.model.files:RequestFile",
        "Request settings": "core.model.files:Transport",
        "Row": "core.model.files:Row",
        "File source": "core.model.files:FileBytes",
        "Stored source": "core.model.files:CachedBytes",
        "TLS": "core.model.files:ContainerTls",
        "Keystore": "core.model.keystores:Keystore",
        "Scripts": "scripts.project.sources:Settings",
        "Golden": "core.checking.golden_file:Golden",
        "Golden comparison": "core.checking.golden_file:Comparison",
    },
    "Assertions": {
        "Any assertion": "core.model.checks:Assertion",
        "Condition": "core.checking.expectation:Expectation",
    },
    "Auth": {},
    "REST": {
        "REST API": "rest.files:ApiFile",
        "Server": "rest.files:Server",
        "Extra key": "rest.files:ExtraKey",
        "Credential place": "rest.files:Slot",
        "REST request": "rest.files:RestRequestFile",
        "REST settings": "rest.files:Settings",
        "Contract link": "rest.files:ContractLink",
        "No body": "rest.files:NoBody",
        "Raw body": "rest.files:RawBody",
        "Form body": "rest.files:FormBody",
        "Multipart body": "rest.files:MultipartBody",
        "Text part": "rest.files:TextPart",
        "File part": "rest.files:FilePart",
        "Binary body": "rest.files:BinaryBody",
        "GraphQL body": "rest.files:GraphqlBody",
        "Webhook signing": "rest.signing:Signing",
        "HMAC signing": "rest.signing:Hmac",
        "Timestamped signing": "rest.signing:Timestamped",
        "Standard signing": "rest.signing:Standard",
    },
    "SOAP": {
        "SOAP interface": "soap.files:SoapInterface",
        "Endpoint": "soap.files:Endpoint",
        "Operation folder": "soap.files:BoundOperation",
        "SOAP request": "soap.files:SoapRequest",
        "SOAP properties": "soap.files:Properties",
        "Attachment": "soap.files:AttachmentRow",
        "WS-Addressing": "soap.files:Addressing",
        "Outgoing WS-Security": "soap.security.configurations:Outgoing",
        "WS-Security entry": "soap.security.configurations:Entry",
        "Secured part": "soap.security.configurations:SecuredPart",
        "SAML attribute": "soap.security.configurations:SamlAttribute",
        "SAML signing key": "soap.security.configurations:SigningKey",
        "Token service credential": "soap.security.configurations:StsCredential",
        "Incoming WS-Security": "soap.security.configurations:Incoming",
    },
    "Other protocols": {
        "GraphQL API": "graphql.files:GraphqlApiFile",
        "GraphQL request": "graphql.files:GraphqlRequestFile",
        "gRPC API": "grpc.files:GrpcApiFile",
        "gRPC request": "grpc.files:GrpcRequestFile",
        "WebSocket API": "websocket.files:WebSocketApiFile",
        "WebSocket workflow": "websocket.files:Dialect",
        "WebSocket request": "websocket.files:WebSocketRequestFile",
        "WebSocket message": "websocket.files:SavedMessage",
        "WebSocket settings": "websocket.files:Settings",
        "TCP target": "workflows.targets.tcp:TcpFile",
    },
    "Sequences": {
        "Sequence": "runner.sequences.files:SequenceFile",
        "Sequence settings": "runner.sequences.files:SequenceSettings",
        "Step": "runner.sequences.files:StepFile",
        "Branch": "runner.sequences.files:Branch",
        "Any transfer": "runner.sequences.files:_Transfer",
        "Body transfer": "runner.sequences.files:FromBody",
        "Header transfer": "runner.sequences.files:FromHeader",
        "Cookie transfer": "runner.sequences.files:FromCookie",
        "Link transfer": "runner.sequences.files:FromLink",
        "Status transfer": "runner.sequences.files:FromStatus",
    },
    "Mocks": {
        "Mock": "mock.files:MockFile",
        "Mock source": "mock.files:MockSource",
        "Mock operation": "mock.files:OperationFile",
        "Mock response": "mock.files:ResponseFile",
        "Mock condition": "mock.files:Condition",
        "Mock value": "mock.files:Origin",
        "Scenario": "mock.files:Scenario",
    },
    "Secret managers": {
        "Vault": "auth.secret_managers:Vault",
        "AWS": "auth.secret_managers:Aws",
        "Google Cloud": "auth.secret_managers:Gcp",
        "Azure": "auth.secret_managers:Azure",
        "1Password": "auth.secret_managers:OnePassword",
        "Keychain": "auth.secret_managers:Keychain",
    },
    "The JSON report of a run": {
        "Report": "runner.results:Report",
        "Summary": "runner.results:Summary",
        "Report row": "runner.results:Row",
        "Assertion result": "core.model.findings:AssertionResult",
        "Golden result": "core.model.findings:Baseline",
        "Golden update": "core.checking.goldens:Update",
        "Difference": "core.model.findings:Change",
        "Error": "core.model.findings:Failure",
        "Reported exchange": "runner.results:ReportedExchange",
        "Reported message": "runner.results:ReportedMessage",
        "Step place": "runner.results:StepPlace",
        "Against": "runner.results:Against",
        "Comparison with another environment": "runner.results:Comparison",
        "Coverage": "runner.results:Coverage",
        "Coverage share": "runner.results:Share",
        "Coverage of an operation": "runner.results:OperationCoverage",
    },
}
FAMILIES = {"Assertions": Assertion, "Auth": Auth}
WORDS = {str: "text", bool: "boolean", int: "integer", float: "number", Decimal: "number"}
UNLISTED = ("keptSend", "disableMultiparts")


def keys_page(plugins):
    chapters = {
        chapter: {resolve_name(f"wirebench_{name}"): title for title, name in types.items()}
        for chapter, types in CHAPTERS.items()
    }
    for chapter, family in FAMILIES.items():
        members = sorted(plugins.variants(family).items())
        chapters[chapter] |= {member: f"`{tag}`" for tag, member in members}
    titles = {each: title for types in chapters.values() for each, title in types.items()}
    titles[Auth] = "Auth"
    lines = [HEAD]
    for chapter, types in chapters.items():
        lines += [f"## {chapter}", ""]
        for record, title in types.items():
            lines += [f"### {title}", "", *_section(record, titles)]
    return "\n".join(lines)


def _section(record, titles):
    bases = [base for base in record.__mro__[1:] if base in titles and base is not Auth]
    inherited = set(bases[0].__struct_fields__ if bases else ()) - set(record.__annotations__)
    config = record.__struct_config__
    sentences = [
        f"`{config.tag_field}: {config.tag}`."
        if config.tag_field and config.tag in _tags(record)
        else "",
        re.split(r"\n\n| A subclass", record.__doc__ or "")[0],
        f"It also has the keys of {_link(titles[bases[0]])}." if bases else "",
    ]
    meanings = _meanings(record)
    if issubclass(record, Assertion):
        meanings = _meanings(Expectation) | meanings
    rows = [
        (
            f"**`{field.encode_name}`**" if field.required else f"`{field.encode_name}`",
            _values(field.type, titles) + _default(field.default),
            meanings.get(field.name, ""),
        )
        for field in _fields(record)
        if field.name not in inherited
        and field.encode_name not in UNLISTED
        and re.sub("_ref$", "_env", field.name) not in set(record.__struct_fields__) - {field.name}
    ]
    text = " ".join(filter(None, sentences))
    return [*([text, ""] if text else []), *table(("Key", "Values", "Meaning"), rows)]


def _tags(record):
    """The tag that picks this type. A family's base has msgspec's default, which is its name."""
    return {record.__struct_config__.tag} - {record.__name__, None}


def _fields(record):
    module = inspect.getmodule(record)
    if module.__name__ == "wirebench_runner.results":  # It imports `Update` only for mypy.
        vars(module).setdefault("Update", resolve_name("wirebench_core.checking.goldens:Update"))
    return structs.fields(record)


def _meanings(record):
    """The docstring under each field, in this class or the nearest base that has one."""
    found = {}
    for each in reversed(record.__mro__):
        if each.__module__.startswith("wirebench_"):
            for field, after in pairwise(ast.parse(inspect.getsource(each)).body[0].body):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    found[field.target.id] = after.value.value
    return found


def _values(annotation, titles):
    origin, inner = get_origin(annotation), get_args(annotation)
    if annotation in (Expected, Expected | None, Scalar):
        return "value"
    if origin is Annotated:
        return _values(inner[0], titles)
    if origin is Literal:
        return ", ".join(f"`{each}`" for each in inner)
    if origin in (Union, UnionType):
        named = [_values(each, titles) for each in inner if each not in (NoneType, UnsetType)]
        return " or ".join(dict.fromkeys(named))
    if origin is dict:
        return "map"
    if origin is not None:
        return f"list of {_values(inner[0], titles)}"
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        listed = [base for base in annotation.__mro__ if base in titles]
        return _link(titles[listed[0]]) if listed else "map"
    return "any" if annotation is Any else WORDS.get(annotation, "any")


def _default(value):
    is_told = isinstance(value, str | int | tuple) and value not in ("", ())
    return f"; default `{msgspec.json.encode(value).decode().strip(chr(34))}`" if is_told else ""


def _link(title):
    anchor = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
    return f"[{title}](#{anchor})"
