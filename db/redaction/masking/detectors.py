"""Finds e-mail addresses, IBANs, card numbers and phone numbers."""

import re
from collections.abc import Callable, Iterator

import re2

from ..rewriting.edits import Hit
from ..rewriting.views import View

# Both parts are read from the @, which is quick to find. ASCII comes first, as it is quick to test.
_DOMAIN = re.compile(
    r"""@(?:[a-z\w-]{1,63}+\.){1,8}
    (?!(?i:png|jpe?g|gif|svg|webp|avif)(?![^\W\d_]))  # logo@2x.png
    (?:xn--[a-z0-9-]++|[^\W\d_]{2,24}+)""",
    re.VERBOSE,
)
_LOCAL_BACKWARDS = re.compile(r"[a-z0-9\w.+-]++(?>'[\w][\w.+-]*+)*+")


def _emails(view: View) -> Iterator[Hit]:
    text = view.text
    if "@" not in text:
        return
    backwards = text[::-1]
    for domain in _DOMAIN.finditer(text):
        at, end = domain.span()
        if local := _LOCAL_BACKWARDS.match(backwards, len(text) - at):
            yield Hit(len(text) - local.end(), end)


_COUNTRIES_BY_IBAN_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_GAP = "[ \u00a0\u202f+-]"  # + is a space in a query string
# Begins at the check digits, since a search for a digit is faster than one for a letter.
_IBAN_START = re.compile(r"[0-9](?<=[A-Za-z]{2}[0-9])(?<![A-Za-z0-9]{4})[0-9]")


def _iban_rests() -> dict[str, re.Pattern[str]]:
    """By country, what follows the check digits."""
    rests = {}
    for length, countries in _COUNTRIES_BY_IBAN_LENGTH.items():
        rest = re.compile(rf"(?:{_GAP}?[A-Za-z0-9]){{{length - 4}}}(?![A-Za-z0-9])")
        rests.update(dict.fromkeys(countries.split(), rest))
    return rests


_IBAN_RESTS = _iban_rests()


def _has_iban_checksum(iban: str) -> bool:
    """ISO 7064: with its first four characters moved to the end, and A to Z as 10 to 35."""
    characters = filter(str.isalnum, iban[4:] + iban[:4])
    digits = "".join(str(int(character, 36)) for character in characters)
    return int(digits) % 97 == 1


def _ibans(view: View) -> Iterator[Hit]:
    text = view.text
    for check in _IBAN_START.finditer(text):
        start = check.start() - 2
        country = text[start : check.start()].upper()
        if country not in _IBAN_RESTS:
            continue
        rest = _IBAN_RESTS[country].match(text, check.end())
        if rest and _has_iban_checksum(text[start : rest.end()]):
            yield Hit(start, rest.end())


# The look-ahead lets candidates overlap: in "2026 4111 1111 1111 1111" the first one fails.
_CARD = re.compile(
    rf"""[2-6](?<![A-Za-z0-9].)(?<![0-9]\..)(?=(?:
    ([0-9]{{12,18}}+
    |[0-9]{{3}}(?P<a>{_GAP}|\.)[0-9]{{6}}(?P=a)[0-9]{{4,5}}+
    |[0-9]{{3}}(?P<b>{_GAP}|\.)[0-9]{{4}}(?P=b)[0-9]{{4}}(?P=b)[0-9]{{1,4}}+)
    (?![A-Za-z0-9]|\.[0-9]|-[0-9a-f]{{4}})(?P<more>{_GAP}[0-9]{{3}}(?![0-9]))?))""",
    re.VERBOSE,
)
_NETWORKS = re.compile(
    r"""4(?:\d{12}|\d{15}|\d{18})  # Visa
    |(?:5[1-5]|2[2-7])\d{14}  # Mastercard, Mir
    |3[47]\d{13}  # American Express
    |3[0689]\d{12}(?:\d\d)?  # Diners Club
    |(?:35|5[06-8]|6\d)\d{14}(?:\d{3})?  # JCB, Maestro, Discover, UnionPay, RuPay""",
    re.VERBOSE,
)
_NOT_DIGITS = re.compile(r"[^0-9]+")
_DOUBLED = str.maketrans("0123456789", "0246813579")


def _is_card(number: str) -> bool:
    digits = _NOT_DIGITS.sub("", number)
    if not _NETWORKS.fullmatch(digits):
        return False
    # Luhn's check: every second digit from the right is doubled.
    plain, doubled = digits[::-2], digits[-2::-2].translate(_DOUBLED)
    return sum(map(int, plain + doubled)) % 10 == 0


def _cards(view: View) -> Iterator[Hit]:
    text = view.text
    for match in _CARD.finditer(text):
        for end in (match.end("more"), match.end(1)):  # 19 digits in groups, or else without the last three
            if end > 0 and _is_card(text[match.start() : end]):
                yield Hit(match.start(), end)
                break


_PHONE = re.compile(
    r"""[+(0-9](?<![\w+].)(?<![0-9][.,:/\ -].)(?<![A-Za-z]-.)(?:
    (?<=\+)\ ?[1-9](?:[\ \xa0./()-]{0,3}+[0-9]){7,14}  # +49 30 123456
    |(?<=\()(?:\+[1-9][0-9]{0,2}|0[0-9]{1,4}|[2-9][0-9]{2})\)(?:[\ \xa0./-]{0,3}+[0-9]){6,12}  # (030) 123456
    |(?<=0)0?[1-9][0-9]{0,4}+[\ \xa0./-]{1,3}+[0-9](?:[\ \xa0./-]?[0-9]){4,11}  # 030 123456
    |(?:(?<=1)[\ .-][2-9]|(?<=[2-9]))[0-9]{2}[\ .-][0-9]{3}[.-][0-9]{4}  # 415-555-0132
    )(?![0-9A-Za-z]|[:-][0-9])""",
    re.VERBOSE,
)
_NO_PHONE = re.compile(
    r"""[0-9]{2}[./-][0-9]{1,2}[./-](?:19|20)[0-9]{2}(?![0-9])  # a date
    |\+?[0-9]++\.[0-9]++\Z  # a decimal number
    |[0-9]{5}-[0-9]{4}\Z  # a ZIP code""",
    re.VERBOSE,
)
_PHONE_LABEL = re2.compile(rb"(?i)(?:phone|tel(?:efon)?|mobile?|fax|msisdn)(?:[ _-]?(?:number|nummer|no))?")
_AFTER_PHONE_LABEL = re.compile(
    r"""[\0"' .:=>]{1,8}?([+(]{0,2}[0-9](?:[ \xa0./()-]{0,3}+[0-9]){6,14})(?![0-9A-Za-z])"""
)


def _phones(view: View) -> Iterator[Hit]:
    text = view.text
    for match in _PHONE.finditer(text):
        if len(_NOT_DIGITS.sub("", match[0])) >= 8 and not _NO_PHONE.match(match[0]):
            yield Hit(*match.span())
    for label in _PHONE_LABEL.finditer(view.ascii):
        start, end = label.span()
        if text[start - 1 : start].isalpha() and text[start] in "tT":
            continue  # hotel
        if number := _AFTER_PHONE_LABEL.match(text, end):
            yield Hit(*number.span(1))


DETECTORS: dict[str, Callable[[View], Iterator[Hit]]] = {
    "email": _emails,
    "iban": _ibans,
    "card": _cards,
    "phone": _phones,
}
