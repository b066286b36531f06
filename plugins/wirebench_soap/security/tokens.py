"""Puts SAML tokens into an envelope, byte for byte as their issuer signed them."""

import os

from lxml import etree

from wirebench_core.model.send import Send
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security import saml
from wirebench_soap.security.configurations import SAML_KINDS, Outgoing
from wirebench_soap.security.outgoing import security_header
from wirebench_soap.security.trust import issued_token


def with_saml_tokens(send: Send, root: Element, configuration: Outgoing, url: str) -> Element:
    """Return a new envelope. It damages `root`.

    The tokens are spliced in as text: lxml would rename their prefixes, and break their signatures.
    """
    texts = []
    for entry in configuration.entries:
        if entry.kind in SAML_KINDS:
            is_issued = entry.kind == "issued-token"
            token = issued_token(send, entry, url) if is_issued else saml.assertion_of(send, entry)
            saml.conceal(send, token)
            texts.append(xmltext.dump(token))
    marker = etree.Comment(os.urandom(16).hex())
    security_header(root, configuration).append(marker)
    return xmltext.parse(xmltext.dump(root).replace(f"<!--{marker.text}-->", "".join(texts)))
