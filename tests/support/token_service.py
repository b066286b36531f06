"""A WS-Trust service over TLS, whose assertions xmlsec signs."""

from datetime import UTC, datetime, timedelta

import xmlsec
from lxml import etree
from werkzeug import Request, Response

from tests.support import certificates

SAML = "urn:oasis:names:tc:SAML:2.0:assertion"


def assertion(subject="ada"):
    """It has white space, and a default namespace, as those of real issuers do."""
    root = etree.fromstring(f"""<Assertion xmlns="{SAML}" ID="_1" Version="2.0"
        xmlns:i="http://www.w3.org/2001/XMLSchema-instance" xmlns:x="urn:vault"
        IssueInstant="2030-01-01T00:00:00Z">
      <Issuer>urn:sts</Issuer>
      <Subject><NameID>{subject}</NameID></Subject>
      <AttributeStatement><Attribute Name="role" x:scope="all">
        <AttributeValue>Prüfer</AttributeValue></Attribute></AttributeStatement>
    </Assertion>""")
    known = xmlsec.constants
    signature = xmlsec.template.create(root, known.TransformExclC14N, known.TransformRsaSha256)
    root.insert(1, signature)
    reference = xmlsec.template.add_reference(signature, known.TransformSha256, uri="#_1")
    for transform in (known.TransformEnveloped, known.TransformExclC14N):
        xmlsec.template.add_transform(reference, transform)
    context = xmlsec.SignatureContext()
    context.key = xmlsec.Key.from_memory(certificates.key("service"), known.KeyDataFormatPem)
    context.register_id(root, "ID")
    context.sign(signature)
    return etree.tostring(root, encoding="unicode")


class TokenService:
    def __init__(self, cli, serve, password):
        self.requests = []
        self.lifetime = 300
        self.extra = ""
        self._password = password
        self.url = serve.wsgi(Request.application(self._answer), "service.pem") + "/issue"
        cli.json("auth", "set", "Vault", "tls", "--ca=ca.crt")

    def _answer(self, request):
        self.requests.append(root := etree.fromstring(request.get_data()))
        trust = etree.QName(root.find("{*}Body/*")).namespace
        end = (datetime.now(UTC) + timedelta(seconds=self.lifetime)).isoformat()
        body = f"""<t:RequestSecurityTokenResponse xmlns:t="{trust}">{self.extra}
          <t:Lifetime><Expires xmlns="urn:utility">{end}</Expires></t:Lifetime>
          <t:RequestedSecurityToken>{assertion()}</t:RequestedSecurityToken>
        </t:RequestSecurityTokenResponse>"""
        is_known = root.findtext(".//{*}Password", self._password) == self._password
        if not is_known:
            body = "<s:Fault><s:Code>s:Sender</s:Code><s:Reason>Who?</s:Reason></s:Fault>"
        soap = etree.QName(root).namespace
        reply = f'<s:Envelope xmlns:s="{soap}"><s:Body>{body}</s:Body></s:Envelope>'
        return Response(reply, 200 if is_known else 500, content_type=request.mimetype)
