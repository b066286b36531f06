"""The words of which the names of credentials are made."""

from enum import IntEnum


class Hint(IntEnum):
    """How strongly a name suggests a credential."""

    ORDINARY = 0
    """It says that the value is something else: `token_type`, `nextPageToken`, `orderId`."""
    NONE = 1
    EXEMPT = 2
    """The project says that it holds none. Only a secret that is known by value is masked."""
    FAINT = 3
    """A credential if the value is long, random and unlike an id: `stripe_key`, `ticket`."""
    POSSIBLE = 4
    """A credential if the value looks random: `session`, `?code=`."""
    LIKELY = 5
    """A credential unless the value is a number or reads as words: `wifiKey`, `passwordFtp`."""
    TOKEN = 6
    """A credential unless the value is a count, a flag or a plain word."""
    KEY = 7
    """A credential unless the value is a flag: `clientSecret`, `apiKey`."""
    PASSWORD = 8

    @property
    def is_suspect(self) -> bool:
        return self > Hint.NONE


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _all(hint: Hint, text: str) -> dict[str, Hint]:
    return dict.fromkeys(text.split(), hint)


def _before(hint: Hint, qualifiers: str, head: str) -> dict[str, Hint]:
    return {qualifier + head: hint for qualifier in qualifiers.split()}


CURSORS = (
    "page paging pagination next prev previous continuation continue cursor sync resume resumption "
    "skip delta scroll marker start starting after before offset forward backward "
    "nextlink nextresult nextbatch"
)
_OF_A_REQUEST = "idempotency idempotence dedup dedupe deduplication correlation clientrequest"
_RECORDS = (
    "object file blob image document item record entity instance location message thread group "
    "cache partition sort range hash row shard foreign unique lookup search change evaluated "
    "asset media commit order content attachment booking invoice rule template report job task "
    "parent child index lock field column issue comment article category contact"
)
_STEPS_OF_A_LOGIN = (
    "recovery backup activation reset unlock login otp fa twofactor authenticator onetime pairing"
)
_NO_LOGINS = "checkout payment search analytics tracking upload"
"""Sessions that nobody is logged in to."""
_ACTIVITIES = (
    "agent chat conversation game training class workout therapy meeting conference call study "
    "recording playback replay billing charging parking verification exam editing debug"
)
"""What else has sessions. Their ids are those of records, though one may also grant access."""

DIGIT_CODES = {
    **{f"{step}code": range(6, 9) for step in _words("confirm confirmation validation challenge")},
    "emailcode": range(6, 9),
    **dict.fromkeys(_words("cardcode ccv cvn csc"), range(3, 5)),
}
"""Names that also serve bookings, errors and customers. With so many digits, they are secret."""

ENDINGS = {
    **_all(Hint.PASSWORD, "password passwd passphrase passcode pwd psw pswd passw passworddigest"),
    # In other languages. An accented letter is no part of a word, so some are listed without it.
    **_all(
        Hint.PASSWORD,
        "passwort kennwort wachtwoord passord adgangskode senord salasana motdepasse contrasena "
        "contrasea contrase senha palavrapasse parola haslo heslo jelszo lozinka sifre",
    ),
    **_all(Hint.KEY, "secret secreto secreta pass pw psk cvv cvc keybase pinnumber"),
    **_before(Hint.NONE, "by com sur over under tres multi first render", "pass"),
    **_before(Hint.NONE, "boarding season day bus gate", "pass"),
    **_before(Hint.NONE, "map location drop gpio input output", "pin"),
    # These may hold the name under which a credential is stored.
    **_before(Hint.LIKELY, "existing named pull tls", "secret"),
    **_before(Hint.LIKELY, "existing named external", "credential"),
    **_before(Hint.KEY, "secret security challenge", "answer"),
    **_before(Hint.KEY, "secret memorable", "word"),
    **_before(Hint.KEY, "secret seed recovery backup mnemonic", "phrase"),
    **_before(Hint.KEY, "secret master wallet otp mfa", "seed"),
    **_all(Hint.TOKEN, "token tkn authorization authorisation credential jwt cookie"),
    **_before(Hint.ORDINARY, f"{CURSORS} {_OF_A_REQUEST} postman concurrency", "token"),
    # A token may also be the id of a camera's part, a currency or a language model's marker.
    **_before(
        Hint.POSSIBLE,
        f"{_RECORDS} profile preset interface input output source track receiver engine control "
        "node config configuration recording osd version from quote base rate fee policy "
        "contract inventory design color theme stop eos bos pad unk",
        "token",
    ),
    "tokenid": Hint.NONE,
    "key": Hint.FAINT,
    **_before(
        Hint.KEY,
        "api secret private priv access auth authentication authorization signing encryption "
        "decryption master consumer shared subscription webhook hmac crypto cipher aes security "
        "jwt",
        "key",
    ),
    **_before(Hint.TOKEN, f"{_STEPS_OF_A_LOGIN} license licence session unseal pass", "key"),
    **_before(Hint.LIKELY, "wifi wlan wpa wep tls ssl", "key"),
    **_before(
        Hint.POSSIBLE,
        "app application client server service account admin user stream partner developer "
        "merchant vendor integration functions token write ingest dev sign "
        "signer sec secure root wallet symmetric plaintext registration enrollment serial",
        "key",
    ),
    **_before(Hint.ORDINARY, f"{_OF_A_REQUEST} public pub publishable", "key"),
    # These keys are public, or say which record is meant.
    **_before(Hint.NONE, f"{CURSORS} {_RECORDS} site host socket surrogate", "key"),
    **_before(Hint.KEY, "pin secret security cardverification", "code"),
    **_before(Hint.TOKEN, f"{_STEPS_OF_A_LOGIN} verification verify access sms cvv", "code"),
    **_before(Hint.FAINT, "device auth authorization authorisation invite invitation oob", "code"),
    **dict.fromkeys(DIGIT_CODES, Hint.FAINT),
    **_all(Hint.FAINT, "ticket verifier assertion keytab keystore schluessel"),
    **_before(Hint.TOKEN, "auth login access session sess sso clone", "ticket"),
    **_all(Hint.TOKEN, "sessionid sessid sessionhandle samlresponse dockerconfigjson kubeconfig"),
    **_before(Hint.NONE, _NO_LOGINS, "session"),
    **_before(Hint.ORDINARY, _NO_LOGINS, "sessionid"),
    **_before(Hint.FAINT, _ACTIVITIES, "sessionid"),
    # These signatures grant access. That of a commit or a parcel does not.
    **_before(Hint.POSSIBLE, "access policy upload url sas api auth amz goog", "signature"),
    **_all(Hint.POSSIBLE, "secretid accesslicensenumber keyprivate macaroon rememberme"),
    **_all(Hint.POSSIBLE, "cardnumber cardnum cardno ccnumber ccnum"),
    "snmpcommunity": Hint.KEY,
}
"""How a name ends once its words are joined. The longest ending decides."""

IN_OTHER_SCRIPTS = {
    **_all(
        Hint.PASSWORD, "пароль κωδικόςπρόσβασης 密码 密碼 口令 パスワード 暗証番号 비밀번호 סיסמה"
    ),
    **_all(Hint.PASSWORD, "كلمةالمرور كلمةالسر رمزعبور पासवर्ड รหัสผ่าน mậtkhẩu şifre hasło"),
    **_all(Hint.TOKEN, "токен секрет 令牌 密钥 密鑰 秘钥 トークン 秘密鍵 토큰"),
}
"""How a name ends that is not read as words, since it is not in ASCII."""

LAST_WORDS = {
    **_all(Hint.KEY, "pin mpin puk otp totp mnemonic mdp"),
    **_all(Hint.TOKEN, "auth authentication bearer cred xsrf csrf"),
    **_all(Hint.LIKELY, "clave"),
    **_all(Hint.POSSIBLE, "session sess sid oauth refresh hmac pan"),
    **_all(Hint.FAINT, "invite pat cek chave jeton pfx community communitie"),
}
"""These count only as whole words: `spin` is no PIN."""

SNMP_WORDS = frozenset(_words("snmp snmpv trap traps read readonly write ro rw string"))
"""Beside one of these, a `community` is the password of a network device."""

FIRST_ARGUMENT = "in0"
"""Axis numbers the arguments of a SOAP operation. A service with sessions takes its token first."""

IN_A_URL = {
    **_all(Hint.TOKEN, "key sig"),
    **_all(Hint.POSSIBLE, "code ticket"),
    "appid": Hint.FAINT,
}

HOLDERS = frozenset(
    _words(
        "value val string str text data raw plain plaintext cleartext encrypted hash hashed base "
        "hex b binary bytes encoded pem header material new old current confirm confirmation "
        "repeat again v prod production live test dev staging sandbox primary secondary admin db"
    )
)
"""Words that only say how a value is held, or which one it is: `secret_b64`, `apiKeyProd`."""

REPETITIONS = frozenset(
    _words(
        "retype retyped reenter reentered confirm confirmed confirmation repeat "
        "repeated again verify verification check second twice"
    )
)
"""A form asks for a password a second time under a name made of these."""

DESCRIPTIONS = frozenset(
    _words(
        "id uuid guid uid ref reference arn name username login email type kind class format "
        "status state url uri href link endpoint host domain address ip region path file dir at on "
        "date time timestamp expires expiry expiration ttl timeout age in seconds count length "
        "size limit version scope method mode algorithm alg policy rule strength label title "
        "description note message detail error reason hint prefix suffix fingerprint thumbprint "
        "checksum digest etag cursor marker nonce kid jti sub subject issuer audience public "
        "namespace nil required enabled pattern placeholder template var provider owner by "
        "regex encoding encryption balance amount price supply symbol contract mint "
        "visibility permission tag created updated avatar gravatar picture location slug four "
        "eight last currency"
    )
)
"""A name that ends in one of these is about a credential, and holds none."""

SUBJECTS = frozenset(
    _words("user tenant organization organisation org project environment role page trace")
)
"""Whose a credential is, or what for. `token.user` may hold the user, or the user's token."""

CONTENTS = frozenset(_words("object file image document content commit tree block transaction tx"))
THINGS = (SUBJECTS | CONTENTS).union(
    _words(
        "account customer company team workspace owner application configuration group "
        "repository repo branch order invoice request correlation event job build "
        "server instance continue"
    )
)
"""What a login's reply mentions beside the credential that it issues. Contents have digests."""

QUESTIONS = _words(
    "is has use uses require requires required need needs enable allow can must should show "
    "force change reset forgot remember with include"
)
COUNTS = _words("max min total num number count remaining used")

STEMS = _words(
    "pass pw pwd psw psk cvv cvc otp pin puk mnemonic secret answer key token tkn auth cred jwt "
    "cookie bearer srf sess sid sig ticket code refresh phrase verifier licen config seed pat cek "
    "assertion saml snmp clave chave kennwort wachtwoord adgangskode senord salasana contrase "
    "senha parola haslo heslo jelszo lozinka sifre memorable mdp macaroon jeton "
    "schluessel pfx hmac invite appid communit card ccnum pan ccv cvn csc remember in0"
)
"""Each name that hints at a credential holds one of these."""
