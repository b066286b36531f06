"""What one send does for security: its configurations, filled in from the contract's policy."""

from ipaddress import ip_address

from msgspec import Struct
from msgspec.structs import asdict, replace

from wirebench_core.errors import RefusedError
from wirebench_core.model.contract import Contract
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of
from wirebench_soap.binding import Binding
from wirebench_soap.files import Properties, SoapInterface, SoapRequest
from wirebench_soap.security.configurations import Entry, Incoming, Outgoing, find
from wirebench_soap.security.protection import Protection, family_of

_WAY_OUT = "To send it as it is configured, set followPolicy: false in interface.yaml."
_UNSET = Entry(kind="")


class Plan(Struct, frozen=True):
    outgoing: Outgoing
    incoming: Incoming | None
    policy: Protection = Protection()


def plan_of(
    send: Send[SoapRequest, SoapInterface], offers: tuple[Protection, ...], url: str
) -> Plan:
    """`offers` are the policy's alternatives; none if no policy applies."""
    request, interface = send.request.spec, send.request.container.spec
    outgoing_ref, incoming_ref = request.outgoing_ref(interface), request.incoming_ref(interface)
    outgoing = find(send, Outgoing, outgoing_ref) if outgoing_ref else Outgoing()
    incoming = find(send, Incoming, incoming_ref) if incoming_ref else None
    entries = _with_properties(send, outgoing.entries, request.properties)
    if not offers:
        return Plan(replace(outgoing, entries=tuple(entries)), incoming)

    if incoming_ref == "":
        offers = tuple(
            replace(each, reply_signed=(), reply_encrypted=(), confirms_signature=False)
            for each in offers
        )
    met = [each for each in offers if _is_met(each, entries, _reader(each, entries, incoming))]
    if not met:
        raise _refusal(send, offers)
    policy = max(met, key=lambda each: sum(e.kind != "timestamp" for e in each.entries))
    incoming = _reader(policy, entries, incoming)
    if policy.https and any(family_of(entry).endswith("-token") for entry in entries):
        _require_tls(url)
    if _is_left_plain(send, policy):
        entries = [entry for entry in entries if entry.kind != "encryption" or entry.parts]
    return Plan(replace(outgoing, entries=_merged(policy, entries)), incoming, policy)


def _with_properties(send: Send, given: tuple[Entry, ...], properties: Properties) -> list[Entry]:
    """Apply `wssTimeToLive` and `wssPasswordType` to the entries, adding one if needed."""
    entries, kinds = list(given), {entry.kind for entry in given}
    if seconds := properties.wss_time_to_live:
        if "timestamp" not in kinds:
            entries.append(Entry(kind="timestamp"))
        entries = [replace(entry, time_to_live_seconds=seconds) for entry in entries]
    if password_type := properties.wss_password_type:
        if "username-token" not in kinds:
            entries.append(_token_from_auth(send))
        entries = [replace(entry, password_type=password_type) for entry in entries]
    return entries


def _token_from_auth(send: Send) -> Entry:
    auth = send.request.auth
    if not (username := getattr(auth, "username", None)):
        raise RefusedError(
            "auth-invalid",
            "wssPasswordType needs a user. Give the request's auth a username and a passwordEnv.",
        )
    return Entry(
        kind="username-token",
        username=username,
        password_ref=getattr(auth, "password_ref", None),
        password_env=getattr(auth, "password_env", None),
        add_nonce=True,
        add_created=True,
    )


def _is_met(policy: Protection, entries: list[Entry], incoming: Incoming | None) -> bool:
    given = {"timestamp", *map(family_of, entries)}
    return (
        not policy.unsupported
        and given.issuperset(map(family_of, policy.entries))
        and bool(not policy.reply_signed or (incoming and incoming.signature_keystore_ref))
        and bool(not policy.reply_encrypted or (incoming and incoming.decrypt_keystore_ref))
    )


def _reader(policy: Protection, entries: list[Entry], given: Incoming | None) -> Incoming | None:
    """The service signs with the key that we encrypt for, and encrypts for the one we sign with."""
    if not (policy.reply_signed or policy.reply_encrypted):
        return given
    incoming, by_kind = given or Incoming(), {entry.kind: entry for entry in entries}
    if not incoming.signature_keystore_ref and policy.reply_signed:
        theirs = by_kind.get("encryption", _UNSET).keystore_ref
        incoming = replace(incoming, signature_keystore_ref=theirs or None)
    if not incoming.decrypt_keystore_ref and (own := by_kind.get("signature")):
        incoming = replace(
            incoming,
            decrypt_keystore_ref=own.keystore_ref,
            decrypt_key_password_ref=own.key_password_ref,
        )
    is_stamped = bool(policy.reply_signed) and any(e.kind == "timestamp" for e in policy.entries)
    if is_stamped and incoming.require_signature is not False:
        incoming = replace(incoming, require_timestamp=True)
    return incoming


def _merged(policy: Protection, given: list[Entry]) -> tuple[Entry, ...]:
    """In the policy's order. A key that an entry spells out beats the policy's."""
    rest, merged = list(given), []
    for asked in policy.entries:
        own = next((entry for entry in rest if family_of(entry) == family_of(asked)), None)
        if own is None:
            merged.append(asked)
            continue
        rest.remove(own)
        # Where a password goes is never the contract's to say.
        keys = asdict(replace(asked, sts_url="")).items()
        unset = {key: value for key, value in keys if getattr(own, key) == getattr(_UNSET, key)}
        merged.append(replace(own, **unset))
    # What the policy does not ask for is still done: tokens first, and encryption last.
    late = [entry for entry in rest if entry.kind == "encryption"]
    return (*(entry for entry in rest if entry not in late), *merged, *late)


def _is_left_plain(send: Send, policy: Protection) -> bool:
    """Whether the service's certificate was given for the sake of its other operations."""

    def encrypts(policy: Protection) -> bool:
        return any(entry.kind == "encryption" for entry in policy.entries)

    def any_encrypts(contract: Contract) -> bool:
        bindings = (Binding.of(contract, each) for each in contract.operations.values())
        return any(encrypts(each) for binding in bindings for each in binding.demands.security)

    contract = send.contract
    if not contract or not policy.signs_or_encrypts or encrypts(policy):
        return False
    return contract.once(_is_left_plain, lambda: any_encrypts(contract))


def _require_tls(url: str) -> None:
    address = address_of(url)
    try:
        is_local = ip_address(address.host.strip("[]")).is_loopback
    except ValueError:
        is_local = address.host == "localhost"
    if not (is_local or address.origin.startswith("https:")):
        raise RefusedError(
            "wss-insecure-transport",
            f"The WSDL's policy asks for HTTPS, and {address.origin} would get your token in the "
            f"clear. Use an https:// address. {_WAY_OUT}",
        )


def _refusal(send: Send, offers: tuple[Protection, ...]) -> RefusedError:
    asked = " Or for ".join(each.describe(send.request.container.slug) for each in offers[:3])
    if offers[0].unsupported:
        return RefusedError(
            "wss-policy-unsupported",
            f"Nothing was sent: the WSDL's policy asks for {asked} Use another binding of the "
            f"service, if it has one. {_WAY_OUT}",
        )
    return RefusedError("wss-policy-unmet", f"Nothing was sent: the WSDL's policy asks for {asked}")
