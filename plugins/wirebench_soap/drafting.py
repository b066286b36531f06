"""Turn an operation's arguments into a request."""

import base64
import hashlib

import msgspec

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Draft, Purpose
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_soap.binding import Binding, MimePart
from wirebench_soap.checking.validation import request_problems
from wirebench_soap.codec.messages import write_message
from wirebench_soap.files import Properties
from wirebench_soap.versions import VERSIONS
from wirebench_soap.xsd.catalog import Catalog

_NEW_PROPERTIES = {
    field.encode_name: field.default
    for field in msgspec.structs.fields(Properties)
    if field.default is not None
}


def draft(
    contract: Contract, operation: Operation, arguments: JsonObject, purpose: Purpose
) -> Draft:
    binding = Binding.of(contract, operation)
    version = VERSIONS[binding.version]
    parts = dict(arguments)
    files = {
        part: _decoded(part, parts.pop(part.name))
        for part in binding.request.attachments
        if part.name in parts
    }
    catalog = Catalog.of(contract)
    if purpose != "call":
        from wirebench_soap.sampling import keeping_identities

        parts = keeping_identities(catalog, version, binding.request, parts)
    envelope = write_message(catalog, version, binding.request, parts)
    digests = {part: hashlib.sha256(content).hexdigest() for part, content in files.items()}
    rows = [_row(part, len(content), digests[part]) for part, content in files.items()]
    shared: JsonObject = {"soapVersion": version.number}
    if binding.action:
        shared["soapAction"] = binding.action
    problems = []
    if purpose == "generate":
        problems = request_problems(contract, operation, Message.of_text(envelope))
    headers = version.headers(binding.action)
    return Draft(
        fields=shared | _settings(binding, rows, purpose),
        files={"request.xml": envelope},
        arguments=arguments | parts,
        attachments={digests[part]: content for part, content in files.items()},
        shown={
            **shared,
            "contentType": headers["Content-Type"],
            "headers": headers,
            "body": envelope,
            "problems": problems,
        },
    )


def _settings(binding: Binding, attachments: list[JsonObject], purpose: Purpose) -> JsonObject:
    """An imported request spells out its keys, for a person to edit."""
    fields: JsonObject = {}
    if purpose == "import":
        fields |= {"headers": [], "attachments": [], "properties": _NEW_PROPERTIES}
    if attachments:
        fields["attachments"] = attachments
    if not binding.uses_default_port:
        fields["endpointId"] = binding.ports[0].id
    if binding.demands.addressing:
        fields["wsa"] = {
            "enabled": True,
            "version": binding.demands.addressing,
            "action": binding.addressing_action,
        }
    if binding.demands.mtom:
        fields["properties"] = fields.get("properties", {}) | {"enableMtom": True}
    return fields


def _decoded(part: MimePart, text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise UsageError(
            "invalid-input", f"/{part.name} is an attachment. Give its bytes as base64."
        ) from None


def _row(part: MimePart, size: int, digest: str) -> JsonObject:
    return {
        "id": part.name,
        "name": part.name,
        "part": part.name,
        "type": "MIME",
        "contentType": part.content_type,
        "contentId": f"{part.name}={digest[:16]}@wirebench",
        "size": size,
        "cached": True,
        "source": {"kind": "cache", "sha256": digest},
    }
