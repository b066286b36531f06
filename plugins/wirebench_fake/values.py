"""The names of fake values, and how each is made. Faker loads when the first one is."""

import string
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from random import Random
from typing import TYPE_CHECKING

from wirebench_core.sending.generated import by_name, misused, whole_number
from wirebench_core.toolbox.ids import timestamp

if TYPE_CHECKING:
    from faker import Faker

MAX_COUNT = 10_000

_DAY_SECONDS = 86_400
_lock = threading.Lock()
"""One Faker serves all threads, and each seeds it before it draws."""


def _user_name(fake: "Faker") -> str:
    """Faker's own repeat within a few hundred, and a service refuses a name that is taken."""
    return f"{fake.user_name()}{fake.random.randrange(10**6):06}"


def _domain(fake: "Faker") -> str:
    """Under a reserved name, so that a service which mails or fetches it reaches nobody."""
    return f"{fake.domain_word()}.{fake.safe_domain_name()}"


_PLAIN: dict[str, Callable[["Faker"], str]] = {
    "uuid": lambda fake: str(fake.uuid4()),
    "boolean": lambda fake: fake.random.choice(("true", "false")),
    "firstName": lambda fake: fake.first_name(),
    "lastName": lambda fake: fake.last_name(),
    "fullName": lambda fake: f"{fake.first_name()} {fake.last_name()}",
    "namePrefix": lambda fake: fake.prefix(),
    "nameSuffix": lambda fake: fake.suffix(),
    "jobTitle": lambda fake: fake.job(),
    "userName": _user_name,
    "password": lambda fake: fake.password(16, special_chars=False),
    "email": lambda fake: f"{_user_name(fake)}@{fake.safe_domain_name()}",
    "phone": lambda fake: fake.numerify("%##-555-01##"),
    "streetAddress": lambda fake: fake.street_address(),
    "streetName": lambda fake: fake.street_name(),
    "city": lambda fake: fake.city(),
    "country": lambda fake: fake.country(),
    "countryCode": lambda fake: fake.country_code(),
    "latitude": lambda fake: f"{fake.random.uniform(-90, 90):.4f}",
    "longitude": lambda fake: f"{fake.random.uniform(-180, 180):.4f}",
    "company": lambda fake: fake.company(),
    "companySuffix": lambda fake: fake.company_suffix(),
    "catchPhrase": lambda fake: fake.catch_phrase(),
    "ip": lambda fake: fake.ipv4(),
    "ipv6": lambda fake: fake.ipv6(),
    "mac": lambda fake: fake.mac_address(),
    "url": lambda fake: f"https://{_domain(fake)}/",
    "domain": _domain,
    "domainWord": lambda fake: fake.domain_word(),
    "color": lambda fake: fake.safe_color_name(),
    "hexColor": lambda fake: fake.hex_color(),
    "currencyCode": lambda fake: fake.currency_code(),
    "currencyName": lambda fake: fake.currency_name(),
    "price": lambda fake: f"{fake.random.randint(100, 100_000) / 100:.2f}",
    "bankAccountIban": lambda fake: fake.iban(),
    "fileName": lambda fake: fake.file_name(),
    "fileExt": lambda fake: fake.file_extension(),
    "mimeType": lambda fake: fake.mime_type(),
}
_DATES = {"datePast": "365", "dateFuture": "365", "dateRecent": "1"}
"""Each with its default of days."""
_TEXTS = {
    "word": ("words", "1"),
    "words": ("words", "3"),
    "loremWord": ("words", "1"),
    "loremWords": ("words", "3"),
    "loremSentence": ("sentences", "1"),
    "loremSentences": ("sentences", "3"),
    "loremLines": ("sentences", "3"),
    "loremText": ("paragraphs", "1"),
    "loremParagraph": ("paragraphs", "1"),
    "loremParagraphs": ("paragraphs", "3"),
    "loremSlug": ("words", "3"),
}
_UNITS = ("words", "sentences", "paragraphs")
_OWN = (*_PLAIN, *_DATES, *_TEXTS, "lorem", "alphaNumeric")

NAMES = {
    **{name: name for name in _OWN},
    # Postman's spellings.
    **{f"random{name[0].upper()}{name[1:]}": name for name in _OWN},
    "randomUUID": "uuid",
    "randomExampleEmail": "email",
    "randomPhoneNumber": "phone",
    "randomCompanyName": "company",
    "randomIP": "ip",
    "randomIPV6": "ipv6",
    "randomMACAddress": "mac",
    "randomDomainName": "domain",
}


def make(typed: str, arguments: tuple[str, ...], random: Random) -> str | None:
    """None for a name that is not ours."""
    if (name := NAMES.get(typed)) is None:
        return None
    if name == "alphaNumeric":
        length = _count(typed, by_name(typed, arguments, length="1")["length"])
        return "".join(random.choices(string.ascii_lowercase + string.digits, k=length))
    if name in _DATES:
        days = _count(typed, by_name(typed, arguments, days=_DATES[name])["days"])
        return _date(days * _DAY_SECONDS, random, is_ahead=name == "dateFuture")
    with _lock:
        fake = _faker()
        fake.seed_instance(random.getrandbits(128))
        if name in _PLAIN:
            by_name(typed, arguments)
            return _PLAIN[name](fake)
        unit, count = _amount(typed, arguments, *_TEXTS.get(name, (None, "3")))
        separator = "-" if name == "loremSlug" else "\n\n" if unit == "paragraphs" else " "
        return separator.join(getattr(fake, unit)(count))


@cache
def _faker() -> "Faker":
    from faker import Faker

    return Faker("en_US")


def _amount(name: str, arguments: tuple[str, ...], unit: str | None, count: str) -> tuple[str, int]:
    """`lorem` takes `5`, `sentences` or `sentences=2`. The names with a unit take a count."""
    if unit is not None:
        return unit, _count(name, by_name(name, arguments, count=count)["count"])
    named = tuple(f"{each}={count}" if each in _UNITS else each for each in arguments)
    amounts = by_name(name, named, **dict.fromkeys(_UNITS, ""))
    if len(arguments) > 1:
        raise misused(name, "one of words, sentences and paragraphs")
    unit = next((each for each in _UNITS if amounts[each]), "words")
    return unit, _count(name, amounts[unit] or count)


def _count(name: str, text: str) -> int:
    if not 1 <= (count := whole_number(name, text)) <= MAX_COUNT:
        raise misused(name, f"a number from 1 to {MAX_COUNT:,}")
    return count


def _date(span: int, random: Random, *, is_ahead: bool) -> str:
    """A moment within `span` seconds of now.

    It is counted from 1970 and not from now, so a seed gives the same one while that is in range.
    """
    now = int(datetime.now(UTC).timestamp())
    past = now - (now - random.randrange(span)) % span
    return timestamp(datetime.fromtimestamp(past + span * is_ahead, UTC))
