"""Reads the words of a curl command as options, each by its long name."""

from collections.abc import Iterator

from wirebench_importers.saved import broken

_SHORT = dict(
    pair.split("=")
    for pair in [
        "A=user-agent",
        "b=cookie",
        "c=cookie-jar",
        "C=continue-at",
        "d=data",
        "D=dump-header",
        "e=referer",
        "E=cert",
        "F=form",
        "H=header",
        "K=config",
        "m=max-time",
        "o=output",
        "P=ftp-port",
        "Q=quote",
        "r=range",
        "t=telnet-option",
        "T=upload-file",
        "u=user",
        "U=proxy-user",
        "w=write-out",
        "x=proxy",
        "X=request",
        "y=speed-time",
        "Y=speed-limit",
        "z=time-cond",
        "0=http1.0",
        "1=tlsv1",
        "2=sslv2",
        "3=sslv3",
        "4=ipv4",
        "6=ipv6",
        "a=append",
        "B=use-ascii",
        "f=fail",
        "g=globoff",
        "G=get",
        "i=include",
        "I=head",
        "j=junk-session-cookies",
        "J=remote-header-name",
        "k=insecure",
        "l=list-only",
        "L=location",
        "n=netrc",
        "N=no-buffer",
        "O=remote-name",
        "p=proxytunnel",
        "q=disable",
        "R=remote-time",
        "s=silent",
        "S=show-error",
        "v=verbose",
        "Z=parallel",
        "#=progress-bar",
        ":=next",
    ]
)
_OUTPUT_WITH_VALUE = [
    "cookie-jar",
    "dump-header",
    "output",
    "output-dir",
    "write-out",
    "stderr",
    "trace",
    "trace-ascii",
    "libcurl",
    "etag-save",
    "create-file-mode",
    "connect-timeout",
    "keepalive-time",
    "expect100-timeout",
    "limit-rate",
    "parallel-max",
]
_WITH_VALUE = {
    *_OUTPUT_WITH_VALUE,
    *[
        "abstract-unix-socket",
        "alt-svc",
        "aws-sigv4",
        "cacert",
        "capath",
        "cert",
        "cert-type",
        "ciphers",
        "config",
        "connect-to",
        "continue-at",
        "cookie",
        "crlfile",
        "curves",
        "data",
        "data-ascii",
        "data-binary",
        "data-raw",
        "data-urlencode",
        "delegation",
        "dns-servers",
        "doh-url",
        "engine",
        "etag-compare",
        "form",
        "form-string",
        "ftp-port",
        "header",
        "hsts",
        "interface",
        "json",
        "key",
        "key-type",
        "local-port",
        "max-filesize",
        "max-redirs",
        "max-time",
        "netrc-file",
        "noproxy",
        "oauth2-bearer",
        "pass",
        "pinnedpubkey",
        "preproxy",
        "proto",
        "proto-default",
        "proto-redir",
        "proxy",
        "proxy-cacert",
        "proxy-cert",
        "proxy-header",
        "proxy-key",
        "proxy-user",
        "quote",
        "range",
        "rate",
        "referer",
        "request",
        "request-target",
        "resolve",
        "retry",
        "retry-delay",
        "retry-max-time",
        "service-name",
        "socks4",
        "socks4a",
        "socks5",
        "socks5-hostname",
        "speed-limit",
        "speed-time",
        "telnet-option",
        "time-cond",
        "tls-max",
        "tls13-ciphers",
        "unix-socket",
        "upload-file",
        "url",
        "url-query",
        "user",
        "user-agent",
        "variable",
    ],
}
NEEDLESS = {
    *_OUTPUT_WITH_VALUE,
    *[
        "basic",
        "compressed",
        "create-dirs",
        "disable",
        "fail",
        "fail-early",
        "fail-with-body",
        "globoff",
        "http1.1",
        "http2",
        "include",
        "ipv4",
        "ipv6",
        "no-buffer",
        "no-keepalive",
        "no-progress-meter",
        "parallel",
        "path-as-is",
        "progress-bar",
        "raw",
        "remote-header-name",
        "remote-name",
        "remote-time",
        "show-error",
        "show-headers",
        "silent",
        "ssl-no-revoke",
        "tlsv1",
        "tlsv1.2",
        "tlsv1.3",
        "trace-time",
        "verbose",
    ],
}
"""They change how curl shows or fetches a response, and not the request."""
_FLAGS = "anyauth digest get head insecure location location-trusted negotiate netrc next ntlm"
_KNOWN = {*_WITH_VALUE, *NEEDLESS, *_FLAGS.split()}


def options_of(words: list[str], place: str) -> Iterator[tuple[str, str]]:
    """Each with its value. A word that is no option is a `url`."""
    rest = iter(words)

    def with_value(name: str, typed: str, attached: str | None) -> tuple[str, str]:
        value = "" if name not in _WITH_VALUE else attached or next(rest, None)
        if value is None:
            raise broken(place, f"The option {typed} has no value")
        return name, value

    for word in rest:
        if word == "--":
            yield from (("url", url) for url in rest)
        elif word.startswith("--"):
            typed, _, attached = word.partition("=")
            yield with_value(_whole(typed[2:]), typed, attached)
        elif word.startswith("-") and word != "-":
            for at, letter in enumerate(word[1:], 2):
                if letter not in _SHORT:
                    raise broken(place, f"curl has no option -{letter}")
                yield with_value(_SHORT[letter], f"-{letter}", word[at:])
                if _SHORT[letter] in _WITH_VALUE:
                    break
        elif word.strip():
            yield "url", word


def _whole(name: str) -> str:
    """curl takes the start of a name, if no other starts so."""
    longer = [known for known in _KNOWN if known.startswith(name)]
    return longer[0] if len(longer) == 1 else name
