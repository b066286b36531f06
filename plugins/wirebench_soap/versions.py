"""What differs between SOAP 1.1 and SOAP 1.2."""

from string import punctuation
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from wirebench_soap import names

Number = Literal["1.1", "1.2"]

_KEPT_IN_ACTION = " " + punctuation.replace('"', "").replace("\\", "")


class Version(Struct, frozen=True):
    number: Number
    namespace: str
    encoding: str
    """The namespace of its SOAP encoding."""
    media_type: str

    def tag(self, local: str) -> str:
        return f"{{{self.namespace}}}{local}"

    def headers(self, action: str | None, charset: str = "UTF-8") -> dict[str, str]:
        """The HTTP headers that announce an envelope. An action of None is not sent at all."""
        content_type = f"{self.media_type}; charset={charset}"
        if action is None:
            return {"Content-Type": content_type}
        # An action is a URI, so what a header cannot carry is percent-encoded.
        quoted = f'"{quote(action, safe=_KEPT_IN_ACTION)}"'
        if self.number == "1.1":
            return {"Content-Type": content_type, "SOAPAction": quoted}
        return {"Content-Type": f"{content_type}; action={quoted}" if action else content_type}


VERSIONS: dict[Number, Version] = {
    "1.1": Version("1.1", names.ENVELOPE_11, names.ENCODING_11, "text/xml"),
    "1.2": Version("1.2", names.ENVELOPE_12, names.ENCODING_12, "application/soap+xml"),
}
