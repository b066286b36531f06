"""A request's credentials, and the project's keystores and WS-Security configurations."""

from pathlib import PureWindowsPath

from wirebench_core.model.collection import CollectedFiles
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui.config import child, children, entries, is_on, number, present, text
from wirebench_importers.soapui.expansions import Expander

_KEY_IDENTIFIERS = {
    "1": "BinarySecurityToken",
    "2": "IssuerSerial",
    "3": "X509KeyIdentifier",
    "4": "SubjectKeyIdentifier",
    "8": "Thumbprint",
}
_ALGORITHMS = {
    # SoapUI's key, ours, and those that we have. WSS4J's default is first.
    "Signature": [
        ("signatureAlgorithm", "signatureAlgorithm", "rsa-sha1 rsa-sha256 rsa-sha512"),
        ("digestAlgorithm", "digestAlgorithm", "sha1 sha256 sha512"),
        ("signatureCanonicalization", "", "xml-exc-c14n"),
    ],
    "Encryption": [
        (
            "symmetricEncAlgorithm",
            "symmetricAlgorithm",
            "aes128-cbc aes192-cbc aes256-cbc aes128-gcm aes192-gcm aes256-gcm",
        ),
        ("encKeyTransport", "keyTransportAlgorithm", "rsa-oaep rsa-1_5"),
    ],
}
_GRANTS = {
    "CLIENT_CREDENTIALS_GRANT": "client-credentials",
    "RESOURCE_OWNER_PASSWORD_CREDENTIALS": "password",
}


def secret_of(expander: Expander, label: str, written: str) -> str:
    """The name of the secret for a password, which may be a property."""
    vault = expander.report.vault
    if "${" not in written:
        return vault.secret(label, written)
    found = expander.named(written)
    if found and found.value:
        found.secret = found.secret or vault.secret(found.name, found.value)
        return found.secret
    expander.report.lose(f"The {label} is put together during the run. It is now one secret.")
    return vault.secret(label, written)


def password_auth(
    expander: Expander, kind: str, user: str, password: str, domain: str
) -> JsonObject:
    if not user:
        return {}
    if "Kerberos" in kind:
        expander.report.lose("Kerberos uses your own ticket, so the user was left out.")
        return {"type": "kerberos"}
    is_ntlm = kind == "NTLM" or bool(domain and kind != "Preemptive")
    return present(
        type="ntlm" if is_ntlm else "basic",
        username=expander.text(user),
        domain=expander.text(domain) if is_ntlm else None,
        passwordEnv=secret_of(expander, "password", password) if password else None,
        preemptive=None if is_ntlm or kind == "Preemptive" else False,
    )


def auth_of(expander: Expander, request: Element, project: Element) -> JsonObject:
    given = child(request, "credentials")
    kind, chosen = text(given, "authType"), text(given, "selectedAuthProfile")
    profiles = children(project, "oAuth2ProfileContainer/oAuth2Profile")
    profiles += children(project, "authRepository/authEntry")
    profile = next((each for each in profiles if chosen and text(each, "name") == chosen), None)
    if profile is not None and (kind == "OAuth 2.0" or child(profile, "clientID") is not None):
        return _oauth2(expander, profile)
    if profile is not None:
        given, kind = profile, "Preemptive" if is_on(profile, "preemptive") else kind
    if kind.startswith("OAuth") or (chosen == "Inherit From Parent" and profiles):
        expander.report.lose(f"The auth profile '{chosen or kind}' was left out. Set `auth`.")
    if kind == "No Authorization" and not request.get("wssPasswordType"):
        return {}
    kind = "Preemptive" if is_on(given, "preemptive") else kind
    user, password, domain = (text(given, key) for key in ("username", "password", "domain"))
    return password_auth(expander, kind, user, password, domain)


def _oauth2(expander: Expander, profile: Element) -> JsonObject:
    def secret(label: str, key: str) -> str | None:
        return secret_of(expander, label, text(profile, key)) if text(profile, key) else None

    grant = _GRANTS.get(text(profile, "oAuth2Flow"))
    if grant is None:
        token = secret("access token", "accessToken")
        expander.report.lose("An OAuth flow that needs a browser became a bearer token.")
        return {"type": "bearer", "tokenEnv": token or expander.report.vault.variable("token")}
    is_password = grant == "password"
    return present(
        type="oauth2",
        grant=grant,
        tokenUrl=expander.text(text(profile, "accessTokenURI"), place="url"),
        clientId=expander.text(text(profile, "clientID")),
        clientSecretEnv=secret("client secret", "clientSecret"),
        clientAuth="body",
        scopes=expander.text(text(profile, "scope")).split(),
        username=expander.text(text(profile, "resourceOwnerName")) if is_password else None,
        passwordEnv=secret("password", "resourceOwnerPassword") if is_password else None,
    )


class Security:
    """The files under `wss`. Requests name them by id, so that a second import takes its own."""

    def __init__(self, expander: Expander, project: Element) -> None:
        self._expander, self._report = expander, expander.report
        self._ids: dict[tuple[str, str], str] = {}
        self.files: list[CollectedFiles] = []
        held = child(project, "wssContainer")
        if stores := [self._keystore(each) for each in children(held, "crypto")]:
            self._add("wss", "keystores", {"keystores": stores})
        for kind, convert in (("outgoing", self._outgoing), ("incoming", self._incoming)):
            for each in children(held, kind):
                name = text(each, "name") or kind
                with self._report.at(f"WS-Security/{name}"):
                    own = self._ids[kind, name] = new_id()
                    self._add(f"wss/{kind}", name, {"id": own, "name": name, **convert(each)})

    def ref(self, kind: str, name: str | None) -> str | None:
        """SoapUI passes over a name that it has nothing for."""
        if name and (kind, name) not in self._ids:
            self._report.lose(f"The project has no {kind} configuration '{name}'.", once=True)
        return self._ids.get((kind, name or ""))

    def _add(self, folder: str, name: str, content: JsonObject) -> None:
        self.files.append(CollectedFiles(folder=folder, name=name, files={".yaml": content}))

    def _secret(self, label: str, written: str | None) -> str | None:
        return secret_of(self._expander, label, written) if written else None

    def _keystore(self, store: Element) -> JsonObject:
        name = PureWindowsPath(text(store, "source")).name
        with self._report.at(f"Keystores/{name}"):
            path = self._expander.text(text(store, "source"))
            is_java = name.lower().endswith((".jks", ".jceks", ".keystore", ".truststore"))
            advice = "Convert it to PKCS#12 with keytool, and set" if is_java else "Check"
            self._report.lose(f"The keystore was not copied. {advice} its path in wss/.")
            return present(
                id=self._ids.setdefault(("keystore", name), new_id()),
                name=name,
                path=path or "missing",
                passwordEnv=self._secret("keystore password", text(store, "password")),
                defaultAlias=text(store, "defaultAlias"),
            )

    def _outgoing(self, outgoing: Element) -> JsonObject:
        rows = children(outgoing, "entry")
        return present(
            actor=outgoing.get("actor") or text(outgoing, "actor"),
            mustUnderstand=outgoing.get("mustUnderstand") == "true" or None,
            entries=[self._entry(row, outgoing) for row in rows],
        )

    def _entry(self, row: Element, outgoing: Element) -> JsonObject:
        kind, given = row.get("type", ""), child(row, "configuration")
        user, password = (
            row.get(key) or outgoing.get(key) or text(outgoing, key)
            for key in ("username", "password")
        )
        if kind == "Timestamp":
            return present(
                kind="timestamp",
                timeToLiveSeconds=number(text(given, "timeToLive")) or 0,
                millisecondPrecision=text(given, "strictTimestamp") != "false",
            )
        if kind == "Username":
            is_digest = text(given, "passwordType").startswith("PasswordDigest")
            return present(
                kind="username-token",
                username=self._expander.text(user),
                passwordEnv=self._secret("password", password),
                passwordType="none" if not password else "digest" if is_digest else "text",
                addNonce=text(given, "addNonce") != "false",
                addCreated=text(given, "addCreated") != "false",
            )
        if kind not in _ALGORITHMS:
            return self._unsupported(f"A '{kind}' entry")
        entry: JsonObject = {"kind": kind.lower()}
        for key, ours, known in _ALGORITHMS[kind]:
            chosen = text(given, key).rstrip("#").replace("#", "/").rpartition("/")[2]
            chosen = chosen.removesuffix("-mgf1p").replace("<default>", "") or known.split()[0]
            if chosen not in known.split():
                return self._unsupported(f"The algorithm {chosen}")
            entry |= {ours: chosen} if ours else {}
        parts = [dict(entries(each)) for each in children(given, f"{kind.lower()}Part")]
        if not all(part.get("name") for part in parts):
            return self._unsupported("A part that is chosen by its id")
        is_signature = kind == "Signature"
        return entry | present(
            keystoreRef=self.ref("keystore", text(given, "crypto")),
            alias=self._expander.text(user),
            keyPasswordRef=self._secret("key password", password) if is_signature else None,
            keyIdentifierType=_KEY_IDENTIFIERS.get(
                text(given, "keyIdentifierType"), "IssuerSerial"
            ),
            useSingleCertificate=is_on(given, "useSingleCert") if is_signature else None,
            parts=[
                present(name=p["name"], namespace=p.get("namespace"), encode=p.get("enc"))
                for p in parts or [{"name": "Body"}]
            ],
        )

    def _unsupported(self, what: str) -> JsonObject:
        self._report.lose(f"{what} is not supported, so the requests that use it error.")
        return {"kind": "todo", "x-reason": f"{what} is not supported."}

    def _incoming(self, incoming: Element) -> JsonObject:
        signer = self.ref("keystore", text(incoming, "signatureCrypto"))
        return present(
            signatureKeystoreRef=signer,
            requireSignature=False if signer else None,
            decryptKeystoreRef=self.ref("keystore", text(incoming, "decryptCrypto")),
            decryptKeyPasswordRef=self._secret("key password", text(incoming, "decryptPassword")),
        )
