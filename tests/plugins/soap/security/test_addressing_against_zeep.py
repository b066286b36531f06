"""From the same WSDL, our WS-Addressing headers are the ones that zeep's plugin writes."""

from uuid import UUID

import pytest
import zeep
from zeep.wsa import WsAddressingPlugin

from tests.support.vault import WSDL

WSAW = "http://www.w3.org/2006/05/addressing/wsdl"
WSAM = "http://www.w3.org/2007/05/addressing/metadata"


def headers_of(tree):
    """A message id is random, so only its form is kept."""
    headers = {each.tag: each.text for each in tree.find("{*}Header")}
    name = f"{{{zeep.ns.WSA}}}MessageID"
    return {**headers, name: UUID(headers[name]).urn == headers[name]}


@pytest.mark.parametrize("binding", ["soap", "soap12"])
@pytest.mark.parametrize(
    "action",
    ["", f'xmlns:a="{WSAW}" a:Action="urn:keep"', f'xmlns:a="{WSAM}" a:Action="urn:keep"'],
    ids=["soapAction", "wsaw", "wsam"],
)
def test_a_call_is_addressed_as_zeep_addresses_it(cli, vault, binding, action):
    policy = f'<UsingAddressing xmlns="{WSAW}"/>'
    wsdl = WSDL.format(url=vault.url, policy=policy, binding=binding)
    cli.write({"addressed.wsdl": wsdl.replace('message="tns:In"', f'message="tns:In" {action}')})
    cli.json("import", "addressed.wsdl", "--name=Addressed")
    cli("call", "Addressed/Store", "--args", {"label": "a"})
    # zeep adds the plugin's headers by itself when the WSDL names an action.
    client = zeep.Client("addressed.wsdl", plugins=[] if action else [WsAddressingPlugin()])
    theirs = client.create_message(client.service, "Store", label="a")
    assert headers_of(vault.tree) == headers_of(theirs)
