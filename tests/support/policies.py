"""WS-SecurityPolicy, written as briefly as the standard's own examples."""

SP = "http://docs.oasis-open.org/ws-sx/ws-securitypolicy/200702"
WSA = "http://www.w3.org/2005/08/addressing"
ADDRESSING = (
    '<Addressing xmlns="http://www.w3.org/2007/05/addressing/metadata"><wsp:Policy/></Addressing>'
)


def policy(*assertions, attributes="", namespace=SP):
    return f'<wsp:Policy xmlns:sp="{namespace}" {attributes}>{"".join(assertions)}</wsp:Policy>'


def one_of(*alternatives):
    members = "".join(f"<wsp:All>{each}</wsp:All>" for each in alternatives)
    return f"<wsp:ExactlyOne>{members}</wsp:ExactlyOne>"


def sp(name, *nested, attributes="", own=""):
    """An assertion. A nested one that is a bare word has no content."""
    inner = "".join(each if each.startswith("<") else f"<sp:{each}/>" for each in nested)
    return f"<sp:{name} {attributes}>{own}<wsp:Policy>{inner}</wsp:Policy></sp:{name}>"


def x509(included, *nested):
    attributes = f'sp:IncludeToken="{SP}/IncludeToken/{included}"'
    return sp("X509Token", "WssX509V3Token10", *nested, attributes=attributes)


def transport(*more):
    token = sp("TransportToken", sp("HttpsToken"))
    return sp("TransportBinding", token, sp("AlgorithmSuite", "Basic256"), *more)


def asymmetric(*more, suite="Basic256", initiator=None):
    return sp(
        "AsymmetricBinding",
        sp("InitiatorToken", initiator or x509("AlwaysToRecipient")),
        sp("RecipientToken", x509("Never", "RequireThumbprintReference")),
        sp("AlgorithmSuite", suite),
        "IncludeTimestamp",
        *more,
    )


def parts(verb, *headers, body=True):
    rows = "".join(f'<sp:Header Name="{name}" Namespace="{uri}"/>' for uri, name in headers)
    return f"<sp:{verb}Parts>{'<sp:Body/>' * body}{rows}</sp:{verb}Parts>"


def issued(key_type, address="https://sts.invalid/issue"):
    trust = "http://docs.oasis-open.org/ws-sx/ws-trust/200512"
    own = f"""<sp:Issuer><Address xmlns="{WSA}">{address}</Address></sp:Issuer>
      <sp:RequestSecurityTokenTemplate xmlns:t="{trust}">
        <t:TokenType>urn:oasis:names:tc:SAML:1.0:assertion</t:TokenType>
        <t:KeyType>{trust}/{key_type}</t:KeyType></sp:RequestSecurityTokenTemplate>"""
    return sp("IssuedToken", own=own)


USER = sp("SignedSupportingTokens", sp("UsernameToken", "WssUsernameToken10"))
SIGNED, ENCRYPTED = parts("Signed"), parts("Encrypted")
SESSION = sp(
    "SymmetricBinding",
    sp(
        "ProtectionToken",
        sp("SecureConversationToken", sp("BootstrapPolicy", "SpnegoContextToken")),
    ),
)
