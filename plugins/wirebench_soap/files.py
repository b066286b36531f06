"""The keys of `interface.yaml` and of a SOAP request's file."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import field

from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Record
from wirebench_core.model.files import (
    CachedBytes,
    FileBytes,
    InterfaceFile,
    OperationFolder,
    RequestFile,
    Row,
    Transport,
)
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.send import Send


class Addressing(Record, frozen=True, kw_only=True):
    """The `wsa` key. What a request leaves out, its interface supplies."""

    enabled: bool | None = None
    """Send `Action`, `To` and a new `MessageID`. A header that the envelope has is left alone."""
    version: Literal["2005/08", "2004/08"] | None = None
    must_understand: Literal["none", "true", "false"] | None = None
    action: str | None = None
    """By default the `soapAction`, or the contract's if that is empty."""
    to: str | None = None
    message_id: str | None = None
    reply_to: str | None = None
    from_: str | None = field(default=None, name="from")
    fault_to: str | None = None
    relates_to: str | None = None
    relationship_type: str | None = None
    add_default_action: bool | None = None
    """`false` leaves that header out, as it does for the next two."""
    add_default_to: bool | None = None
    generate_message_id: bool | None = None


class Endpoint(Record, frozen=True, kw_only=True):
    """One address of an interface. Its `auth` and `trustInvalid` apply only there."""

    id: str = ""
    name: str = ""
    url: str
    auth_mode: Literal["override", "complement"] = "complement"
    """Whether its `auth` replaces the request's, or fills that one's blanks."""
    auth: Auth | None = None
    trust_invalid: bool | None = None


class BoundOperation(OperationFolder, frozen=True, kw_only=True):
    binding_name: str = ""


class SoapInterface(InterfaceFile, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("definitionUrl", "cacheDefinition", "targetNamespace")

    endpoints: tuple[Endpoint, ...] = ()
    default_endpoint_id: str | None = None
    """Without it, the first endpoint is the default."""
    wsa: Addressing | None = None
    wss_outgoing_ref: str | None = None
    """The id of a file in `wss/outgoing/`."""
    wss_incoming_ref: str | None = None
    """The id of a file in `wss/incoming/`."""
    follow_policy: bool = False
    """Secure each request as the WSDL's policy asks. `import` sets it if there is one."""
    enable_mtom: bool = False
    """Use MTOM for every request and call."""
    soap_headers: tuple[str, ...] = ()
    """XML elements for the Header of each envelope that has none of the same name."""
    operations: tuple[BoundOperation, ...] = ()
    """A folder under `operations/` is read only if it is listed here."""

    def addresses(self, endpoint: str | None) -> list[str]:
        usual = sorted(self.endpoints, key=lambda each: each.id != self.default_endpoint_id)
        return [endpoint] if endpoint else [each.url for each in usual[:1]]


class AttachmentRow(Record, frozen=True, kw_only=True):
    id: str = ""
    name: str = ""
    content_type: str = "application/octet-stream"
    size: int | None = None
    type: Literal["XOP", "MIME", "SWAREF", "CONTENT", "UNKNOWN"] = "UNKNOWN"
    """`XOP` and `CONTENT` fill the element that says `cid:ID`: as an MTOM part, or as base64 with
    MTOM off. `MIME` and `SWAREF` are parts beside the envelope.
    """
    content_id: str = ""
    cached: bool = False
    source: CachedBytes | FileBytes
    part: str | None = None


class Properties(Record, frozen=True, kw_only=True):
    encoding: str = "UTF-8"
    """The charset of the bytes, the header and any XML declaration."""
    follow_redirects: bool = False
    """Post the envelope again to the new address."""
    skip_soap_action: bool = False
    enable_mtom: bool = False
    """Also send each `base64Binary` element as a part. `import` sets it if the WSDL asks."""
    force_mtom: bool = False
    """Send a multipart message even with no parts."""
    inline_response_attachments: bool = False
    """Put the response's XOP parts of any size back as base64, as the next key does too."""
    expand_mtom_attachments: bool = False
    disable_multiparts: bool = False
    encode_attachments: bool = False
    """Send parts in base64."""
    enable_inline_files: bool = False
    """Replace `file:PATH` in the saved envelope with that file's bytes."""
    remove_empty_content: bool = False
    """Drop blank attributes and empty elements."""
    entitize_properties: bool = True
    """`false` puts a placeholder's value in unescaped, unless it came from a response."""
    pretty_print: bool = False
    strip_whitespaces: bool = False
    """Drop comments and padding."""
    timeout_ms: int | None = None
    bind_address: str | None = None
    dump_file: str | None = None
    """Never written, since it would hold unmasked secrets. The response is in History."""
    max_size_bytes: int | None = None
    wss_password_type: Literal["text", "digest"] | None = None
    """Changes the UsernameToken, or adds one with the user and password of the request's auth."""
    wss_time_to_live: int | None = None
    """Changes the Timestamp, or adds one."""
    ssl_keystore_ref: str | None = None


class SoapRequest(RequestFile, frozen=True, kw_only=True):
    soap_version: Literal["1.1", "1.2"] = "1.1"
    soap_action: str | None = None
    """SOAP 1.1 sends it as a quoted header, even if it is empty, and 1.2 in `Content-Type`."""
    endpoint_id: str | None = None
    endpoint_url: str | None = None
    """It beats `endpointId`, which beats the interface's default. An environment beats all."""
    headers: tuple[Row, ...] = ()
    attachments: tuple[AttachmentRow, ...] = ()
    properties: Properties = Properties()
    wsa: Addressing | None = None
    wss_outgoing_ref: str | None = None
    """In place of the interface's. With `""`, none."""
    wss_incoming_ref: str | None = None
    """In place of the interface's. With `""`, the response is not verified."""
    follow_policy: bool | None = None
    """`false` sends it as it is configured, such as to a mock or to test a refusal."""

    @property
    def transport(self) -> Transport:
        properties = self.properties
        return Transport(
            timeout_ms=properties.timeout_ms or None,
            max_size_bytes=properties.max_size_bytes or None,
            follow_redirects=properties.follow_redirects,
            # An envelope means nothing as the GET that a redirected POST would become.
            keep_body_on_redirect=True,
            ssl_keystore_ref=properties.ssl_keystore_ref or None,
            bind_address=properties.bind_address or None,
            escape_properties=properties.entitize_properties,
        )

    @property
    def listing(self) -> JsonObject:
        return {"soapAction": self.soap_action} if self.soap_action else {}

    def outgoing_ref(self, interface: SoapInterface) -> str | None:
        """Its WS-Security configuration. An empty ref turns off the interface's."""
        own = self.wss_outgoing_ref
        return interface.wss_outgoing_ref if own is None else own

    def follows_policy(self, interface: SoapInterface) -> bool:
        """A request that turns WS-Security off is meant to go without."""
        wanted = interface.follow_policy if self.follow_policy is None else self.follow_policy
        return wanted and self.outgoing_ref(interface) != ""

    def incoming_ref(self, interface: SoapInterface) -> str | None:
        own = self.wss_incoming_ref
        return interface.wss_incoming_ref if own is None else own

    def body_file(self, slug: str) -> str:
        return f"{slug}.xml"

    def consults(self, send: "Send") -> Iterable[object]:
        from wirebench_soap.sending.destination import settings_of

        return settings_of(send, self)
