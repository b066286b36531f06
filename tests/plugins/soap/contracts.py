"""Small WSDLs, and a service that keeps what it is sent."""

from lxml import etree
from werkzeug import Response

XSD = "http://www.w3.org/2001/XMLSchema"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
SOAP_11 = "http://schemas.xmlsoap.org/soap/envelope/"
SOAP_12 = "http://www.w3.org/2003/05/soap-envelope"
ENCODING = "http://schemas.xmlsoap.org/soap/encoding/"
PREFIXES = f'xmlns:xs="{XSD}" xmlns:t="urn:t" xmlns:o="urn:o" xmlns:enc="{ENCODING}"'


def schema(content, namespace="urn:t", attributes='elementFormDefault="qualified"'):
    target = f'targetNamespace="{namespace}"' if namespace else ""
    return f"<xs:schema {PREFIXES} {target} {attributes}>{content}</xs:schema>"


def go(content, attributes=""):
    """The element that is both the request and the response of the operation Go."""
    return f"""<xs:element name="Go"><xs:complexType>
        <xs:sequence>{content}</xs:sequence>{attributes}</xs:complexType></xs:element>"""


def wsdl(
    types,
    url="http://127.0.0.1:9/unused",
    *,
    parts='<part name="parameters" element="t:Go"/>',
    output='<output message="t:In"/>',
    bound='<soap:body use="literal"/>',
    style="document",
    version="",
    action="urn:go",
    more="",
    in_binding="",
):
    return f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t"
        xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/" {PREFIXES}
        xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap{version}/">
      <types>{types}</types>
      <message name="In">{parts}</message>{more}
      <portType name="Shop">
        <operation name="Go"><input message="t:In"/>{output}</operation>
      </portType>
      <binding name="ShopSoap" type="t:Shop">{in_binding}
        <soap:binding style="{style}" transport="http://schemas.xmlsoap.org/soap/http"/>
        <operation name="Go"><soap:operation soapAction="{action}"/>
          <input>{bound}</input>{f"<output>{bound}</output>" if output else ""}</operation>
      </binding>
      <service name="Shop"><port name="Main" binding="t:ShopSoap">
        <soap:address location="{url}"/></port></service>
    </definitions>"""


def envelope(body, header="", soap=SOAP_11):
    head = f"<s:Header>{header}</s:Header>" if header else ""
    return (
        f'<s:Envelope xmlns:s="{soap}" xmlns:xsi="{XSI}" {PREFIXES}>'
        f"{head}<s:Body>{body}</s:Body></s:Envelope>"
    )


class Service:
    """It answers with the request itself, until it is told what to answer."""

    def __init__(self, cli, serve):
        self.url = serve.function(self._respond)
        self.requests = []
        self._cli = cli
        self._answer = None

    def _respond(self, request):
        self.requests.append((request.headers, request.get_data(), request.path))
        return self._answer or Response(request.get_data(), content_type=request.content_type)

    def answer(self, body, status=200, content_type="text/xml; charset=utf-8"):
        self._answer = Response(body, status, content_type=content_type)

    def publish(self, types, **options):
        """Import a contract for it. `types` are schemas, or the content of one."""
        types = types if types.lstrip().startswith("<xs:schema") else schema(types)
        self._cli.write({"shop.wsdl": wsdl(types, self.url, **options).encode()})
        return self._cli.json("import", "shop.wsdl")

    def call(self, arguments=None):
        return self._cli.json("call", "Shop/Go", "--args", arguments or {})

    def echoes(self, arguments):
        """Call it, and check that the arguments come back as they went, fitting the contract."""
        called = self.call(arguments)
        assert (called["result"], called["notes"]) == (arguments, []), called

    def refusal(self, arguments):
        before = len(self.requests)
        ran = self._cli("call", "Shop/Go", "--args", arguments)
        assert (ran.code, ran.error_code, len(self.requests)) == (2, "invalid-input", before), ran
        return ran.err

    @property
    def headers(self):
        return self.requests[-1][0]

    @property
    def sent(self):
        """The first element in the Body of the last request."""
        return etree.fromstring(self.requests[-1][1]).find("{*}Body")[0]

    @property
    def sent_names(self):
        return [etree.QName(node).localname for node in self.sent]
