"""The types that XML Schema itself defines."""

from itertools import pairwise

from wirebench_core.toolbox.xmlnames import qualified, split_name
from wirebench_soap import names
from wirebench_soap.xsd.model import (
    ANY_ELEMENTS,
    ComplexType,
    Element,
    Group,
    SimpleType,
    Type,
    Wildcard,
)


def builtin(local: str) -> str:
    return qualified(names.XSD, local)


ANY_TYPE = builtin("anyType")
ANY_SIMPLE_TYPE = builtin("anySimpleType")
QNAME = builtin("QName")
ARRAY = qualified(names.ENCODING_11, "Array")

INTEGERS: dict[str, tuple[int | None, int | None]] = {
    "integer": (None, None),
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    "long": (-(2**63), 2**63 - 1),
    "int": (-(2**31), 2**31 - 1),
    "short": (-(2**15), 2**15 - 1),
    "byte": (-(2**7), 2**7 - 1),
    "unsignedLong": (0, 2**64 - 1),
    "unsignedInt": (0, 2**32 - 1),
    "unsignedShort": (0, 2**16 - 1),
    "unsignedByte": (0, 2**8 - 1),
}
FLOATS = ("float", "double")
NUMBERS = frozenset({*INTEGERS, *FLOATS, "decimal"})
TEMPORAL = (
    *("date", "time", "dateTime", "duration"),
    *("gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay"),
)
MAY_BE_EMPTY = ("string", "normalizedString", "token", "anyURI", "anySimpleType", "base64Binary")

_OTHERS = (
    *("anySimpleType", "string", "normalizedString", "token", "language", "boolean", "anyURI"),
    *("Name", "NCName", "NMTOKEN", "ID", "IDREF", "ENTITY", "QName", "NOTATION"),
    *TEMPORAL,
    *("base64Binary", "hexBinary"),
)
_LISTS = {"NMTOKENS": "NMTOKEN", "IDREFS": "IDREF", "ENTITIES": "ENTITY"}

_LINES = (
    "decimal integer long int short byte",
    "integer nonPositiveInteger negativeInteger",
    "integer nonNegativeInteger unsignedLong unsignedInt unsignedShort unsignedByte",
    "nonNegativeInteger positiveInteger",
    "string normalizedString token Name NCName ID",
    *("token language", "token NMTOKEN", "NCName IDREF", "NCName ENTITY"),
)
BASES = {builtin(own): builtin(base) for line in _LINES for base, own in pairwise(line.split())}
"""The built-in types that restrict another."""

# Names from SOAP encoding, from the drafts of XML Schema, and from XML Schema 1.1.
_OTHER_NAMES = {
    "base64": "base64Binary",
    "binary": "base64Binary",
    "Struct": "anyType",
    "ur-type": "anyType",
    "timeInstant": "dateTime",
    "timeDuration": "duration",
    "uriReference": "anyURI",
    "dateTimeStamp": "dateTime",
    "dayTimeDuration": "duration",
    "yearMonthDuration": "duration",
    "anyAtomicType": "anySimpleType",
}

TYPES: dict[str, Type] = {
    **{builtin(local): SimpleType(local) for local in (*NUMBERS, *_OTHERS)},
    **{
        builtin(local): SimpleType("list", members=(builtin(item),), facets={"minLength": "1"})
        for local, item in _LISTS.items()
    },
    ANY_TYPE: ComplexType(
        Group("sequence", (ANY_ELEMENTS,)), other_attributes=Wildcard(), mixed=True
    ),
    ARRAY: ComplexType(item=Element("item", "item", ANY_TYPE, 0, None, nillable=True)),
}


def canonical(type_name: str) -> str:
    """The usual name of a built-in type that has several; any other name is left as it is."""
    namespace, local = split_name(type_name)
    if namespace != names.XSD and namespace not in (*names.XSD_DRAFTS, *names.ENCODINGS):
        return type_name
    usual = ARRAY if local == "Array" else builtin(_OTHER_NAMES.get(local, local))
    return usual if usual in TYPES else type_name
