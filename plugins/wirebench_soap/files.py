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
    version: Literal["2005/08", "2004/08"] | None = None
    must_understand: Literal["none", "true", "false"] | None = None
    action: str | None = None
    to: str | None = None
    message_id: str | None = None
    reply_to: str | None = None
    from_: str | None = field(default=None, name="from")
    fault_to: str | None = None
    relates_to: str | None = None
    relationship_type: str | None = None
    add_default_action: bool | None = None
    add_default_to: bool | None = None
    generate_message_id: bool | None = None


class Endpoint(Record, frozen=True, kw_only=True):
    id: str = ""
    name: str = ""
    url: str
    auth_mode: Literal["override", "complement"] = "complement"
    auth: Auth | None = None
    trust_invalid: bool | None = None


class BoundOperation(OperationFolder, frozen=True, kw_only=True):
    binding_name: str = ""


class SoapInterface(InterfaceFile, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("definitionUrl", "cacheDefinition", "targetNamespace")

    endpoints: tuple[Endpoint, ...] = ()
    default_endpoint_id: str | None = None
    wsa: Addressing | None = None
    wss_outgoing_ref: str | None = None
    wss_incoming_ref: str | None = None
    follow_policy: bool = False
    """Secure each request as the WSDL's policy asks. `import` sets it if there is one."""
    enable_mtom: bool = False
    soap_headers: tuple[str, ...] = ()
    """XML elements for the Header of each envelope that has none of the same name."""
    operations: tuple[BoundOperation, ...] = ()

    def addresses(self, endpoint: str | None) -> list[str]:
        usual = sorted(self.endpoints, key=lambda each: each.id != self.default_endpoint_id)
        return [endpoint] if endpoint else [each.url for each in usual[:1]]


class AttachmentRow(Record, frozen=True, kw_only=True):
    id: str = ""
    name: str = ""
    content_type: str = "application/octet-stream"
    size: int | None = None
    type: Literal["XOP", "MIME", "SWAREF", "CONTENT", "UNKNOWN"] = "UNKNOWN"
    content_id: str = ""
    cached: bool = False
    source: CachedBytes | FileBytes
    part: str | None = None


class Properties(Record, frozen=True, kw_only=True):
    encoding: str = "UTF-8"
    follow_redirects: bool = False
    skip_soap_action: bool = False
    enable_mtom: bool = False
    force_mtom: bool = False
    inline_response_attachments: bool = False
    expand_mtom_attachments: bool = False
    disable_multiparts: bool = False
    encode_attachments: bool = False
    enable_inline_files: bool = False
    remove_empty_content: bool = False
    entitize_properties: bool = True
    pretty_print: bool = False
    strip_whitespaces: bool = False
    timeout_ms: int | None = None
    bind_address: str | None = None
    dump_file: str | None = None
    max_size_bytes: int | None = None
    wss_password_type: Literal["text", "digest"] | None = None
    wss_time_to_live: int | None = None
    ssl_keystore_ref: str | None = None


class SoapRequest(RequestFile, frozen=True, kw_only=True):
    soap_version: Literal["1.1", "1.2"] = "1.1"
    soap_action: str | None = None
    endpoint_id: str | None = None
    endpoint_url: str | None = None
    headers: tuple[Row, ...] = ()
    attachments: tuple[AttachmentRow, ...] = ()
    properties: Properties = Properties()
    wsa: Addressing | None = None
    wss_outgoing_ref: str | None = None
    wss_incoming_ref: str | None = None
    follow_policy: bool | None = None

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
