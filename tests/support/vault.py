"""A one-operation SOAP service whose replies a test writes, for trying security and attachments."""

import json

from lxml import etree
from werkzeug import Response

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"
WSDL = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:tns="urn:vault"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/{binding}/" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:wsp="http://www.w3.org/ns/ws-policy" targetNamespace="urn:vault">
  <types><xs:schema targetNamespace="urn:vault" elementFormDefault="qualified">
    <xs:complexType name="Item"><xs:sequence>
      <xs:element name="label" type="xs:string"/>
      <xs:element name="content" type="xs:base64Binary" minOccurs="0"/>
    </xs:sequence></xs:complexType>
    <xs:element name="Store" type="tns:Item"/>
    <xs:element name="StoreResponse" type="tns:Item"/>
  </xs:schema></types>
  <message name="In"><part name="parameters" element="tns:Store"/></message>
  <message name="Out"><part name="parameters" element="tns:StoreResponse"/></message>
  <portType name="Keeping"><operation name="Store">
    <input message="tns:In"/><output message="tns:Out"/>
  </operation></portType>
  <binding name="Bound" type="tns:Keeping">
    {policy}
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="Store">
      <soap:operation soapAction="urn:vault:Store"/>
      <input><soap:body use="literal"/></input><output><soap:body use="literal"/></output>
    </operation>
  </binding>
  <service name="Vault"><port name="Port" binding="tns:Bound">
    <soap:address location="{url}"/>
  </port></service>
</definitions>"""


def envelope(element="StoreResponse", content="", header=""):
    return (
        f'<s:Envelope xmlns:s="{SOAP}" xmlns:v="urn:vault"><s:Header>{header}</s:Header><s:Body>'
        f"<v:{element}><v:label>käpt</v:label>{content}</v:{element}></s:Body></s:Envelope>"
    ).encode()


def import_vault(cli, url, policy="", binding="soap", edits=None):
    """Returns the import's notes, as one text."""
    text = WSDL.format(url=url, policy=policy, binding=binding)
    cli.write({"vault.wsdl": (edits(text) if edits else text).encode()})
    return " ".join(cli.json("import", "vault.wsdl").get("notes", ()))


class Vault:
    def __init__(self, cli, serve, **wsdl):
        self.cli = cli
        self.reply = envelope()
        self.reply_type = "text/xml; charset=utf-8"
        self.received = None
        self.received_type = None
        self.url = serve.function(self._answer) + "/vault"
        self.notes = import_vault(cli, self.url, **wsdl)

    def _answer(self, request):
        self.received, self.received_type = request.get_data(), request.content_type
        return Response(self.reply, content_type=self.reply_type)

    @property
    def tree(self):
        return etree.fromstring(self.received)

    def call(self, **arguments):
        return self.cli("call", "Vault/Store", "--args", {"label": "a<b", **arguments}, "--json")

    def save(self, content="", header="", **keys):
        """Write the saved request `Vault/Store/Mine`."""
        (folder,) = self.cli.project.glob("interfaces/Vault/operations/*")
        request = {"kind": "soap", "soapAction": "urn:vault:Store", **keys}
        (folder / "Mine.request.yaml").write_text(json.dumps(request))
        (folder / "Mine.xml").write_bytes(envelope("Store", content, header))

    def secure(self, *entries):
        """Save the request with these entries. The keystore `mine` is the client's."""
        outgoing = json.dumps({"id": "own", "entries": entries})
        stores = "keystores: [{id: mine, path: client.pem}]"
        self.cli.write({"wss/outgoing/own.yaml": outgoing, "wss/keystores.yaml": stores})
        self.save(wssOutgoingRef="own")

    def send(self, *options):
        return self.cli("send", "Vault/Store/Mine", "--json", *options)
