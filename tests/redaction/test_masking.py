import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonpath_rfc9535 import JSONPathEnvironment

from roundlog.db.errors import InputError
from roundlog.db.redaction.masking import MASKED, parse_rules
from roundlog.db.redaction.masking.json_spans import selected_spans
from roundlog.db.redaction.masking.plain_paths import PlainPaths

RULES = r"""
[[rule]]
detector = "email"
[[rule]]
key = "birthDate"
[[rule]]
key = "Größe"
[[rule]]
toolkit = "shop"
path = "$.customer.name"
[[rule]]
pattern = 'KD-\d{6}'
"""
masker = parse_rules(RULES)
quick = settings(max_examples=300)


def rule(kind, value):
    return parse_rules(f"[[rule]]\n{kind} = {json.dumps(value)}")


def both(case):
    """The text as sent and as stored. «…» marks what is masked; in single angles it then needs quotes."""
    sent = case.translate(dict.fromkeys(map(ord, "«»‹›")))
    parts = case.replace("‹", '"«').replace("›", '»"').replace("»", "«").split("«")
    return sent, MASKED.join(parts[::2])


BODIES = [
    '{ "id" : 107505301260286111,\n\t"p": 1.10, "e": 1E+400, "customer": {"name": "«Erika»", "\\u00e4": 1}}',
    '{"name": "Lamp", "customer": {"name": ‹{"first": "Erika"}›, "friend": {"name": "Max"}}}',
    '{"customer": {"name": "«A»", "name": "«B»"}}',
    '{"customer": {"name": "«Erika»"}, "customer": 1}',
    '\ufeff {"cust\\u006fmer": {"name": "«Erika»"}}\r\n',
    '{"a": [{"BIRTHDATE": ‹19900101›}, {"birthdate": ‹[1990, 1]›}], "birthDateKnown": true}',
    '{"my birthDate": "a", "x_birthDate": "b", "note": "birthDate", "list": ["birthDate", "c"]}',
    '{"Gr\\u00f6\\u00dfe": "«XL»", "GRÖSSE": "«L»", "größe": "«M»"}',
    '{"to": "Hi\\n«j\\u00fcrgen\\u0040example.com», «KD\\u002d123456»"}',
    '{"«erika@example.com»": 1}',
    '{"result": "{\\"customer\\": {\\"name\\": \\"«Erika»\\"}, \\"birthDate\\": \\"«1990»\\"}"}',
    '{"result": "{\\"customer\\": {\\"name\\": \\"«Erika»\\", \\"cut"}',
    '{"fields": [{"name": "birthDate", "value": "«1990-01-01»"}]}',
    'data: {"customer": {"name": "«Erika»"}}\n\ndata: {"name": "Lamp"}',
    "mail=«erika%40example.com»&birthDate=«1+May+1990»&customer%5BbirthDate%5D=«x»&n=1",
    "<c><birthDate type='iso'>«1990»</birthDate><n:BirthDate>«<y>1990</y>»</n:BirthDate><birthDate/></c>",
    '<c birthDate="«1990-01-01»" mail="«erika&#64;example.com»"/>',
    '<p><b>birthDate:</b> «1 May 1990»</p><input value="«1990»" name="birthDate"><img src="logo@2x.png">',
    '<tr><th>birthDate</th><td>«1990»</td></tr><span class="birthDate">«1 May»</span>',
    "Customer «KD-123456»\nbirthDate: «1 May 1990»\ncity: Bonn",
    "found birthDate=«1 May 1990» city=Bonn\nbirthDate:\n  «year: 1990\n  month: 5»\ncity: Bonn",
    "[«erika@example.com», «max@example.com»] were told",
    '["\\ud83d", {"birthDate": ‹1990›}, "birthDate=", "«KD-123456»"]',
    "[INFO] wrote to <«o'brien+a@mail.example.co.uk»>.",
    "",
]


@pytest.mark.parametrize("case", BODIES)
def test_only_what_a_rule_selects_changes(case):
    sent, stored = both(case)
    assert masker.mask(sent, "shop") == stored
    assert masker.mask(stored, "shop") == stored


@pytest.mark.parametrize("case", [case for case in BODIES if "‹" not in case])
def test_also_as_a_string_in_json(case):
    sent, stored = both(case)
    assert masker.mask(json.dumps({"a": sent}), "shop") == json.dumps({"a": stored})


@pytest.mark.parametrize(
    ("detector", "case"),
    [
        ("email", "«a@example.com»,«b@bücher.example» but not pkg@1.2.3, @handle or a@localhost"),
        ("iban", "«DE89370400440532013000» «DE89 3704 0044 0532 0130 00» EUR «gb82west12345698765432»"),
        ("iban", "DE89370400440532013001 XX89370400440532013000 ADE89370400440532013000"),
        ("card", "«4111111111111111», «5555-5555-5555-4444», «3782 822463 10005», «6011111111111117»"),
        ("card", "2026 «4111 1111 1111 1111» 123 12/28"),
        ("card", "4111111111111112 107505301260286111 1767225600006 0.4111111111111111 A4111111111111111"),
        ("card", '{"card": ‹4111111111111111›, "list": [‹4111111111111111›], "order": 4111111111111112}'),
        ("phone", "«+49 30 1234567», «+14155550132», «(415) 555-0132», «415-555-0132», «0171/1234567»"),
        ("phone", "«020 7946 0958» or «+49 (0)30 123456» or «06 12 34 56 78», Tel. «3012345678»"),
        ("phone", '{"phoneNumber": "«4155550132»", "mobile": ‹4155550132›, "order": "4155550132"}'),
        ("phone", "2026-01-02T09:15:01+01:00 01.02.2026 09:15 10.0.0.1 +1234567.89 02134-1234 A-030-1234567"),
        ("phone", "550e8400-e29b-41d4-0716-446655440000 2026-01-02 09:15:01.123456 1767225600000"),
    ],
)
def test_detectors(detector, case):
    sent, stored = both(case)
    assert rule("detector", detector).mask(sent, None) == stored


@pytest.mark.parametrize(
    ("kind", "value", "case"),
    [
        ("path", "$.a[*].n", '{"a": [{"n": ‹1›}, {"m": 2}, {"n": ‹null›}]}'),
        ("path", "$[-1]", "[1, [], ‹3›]"),
        ("path", "$..n", '{"n": ‹{"n": 1}›, "b": [{"n": "«x»"}], "c": ' + "9" * 5000 + "}"),
        ("path", "$[?@.age < 18].n", '[{"age": 17, "n": "«a»"}, {"age": 18, "n": "b"}]'),
        ("path", "$[?match(@.t, '(a+)+b')].n", '[{"t": "ab", "n": ‹1›}, {"t": "' + "a" * 99 + '", "n": 2}]'),
        ("pattern", "Name: [^;]+", '{"a": "«Name: Erika»", "b": "kept; «Name: Max»"}'),
        ("pattern", r"^\d{5}$", '{"a": "«53111»", "b": "x 53111", "c": ‹53111›}'),
        ("pattern", r"\d{3}", '{"a": "\\u0123", "b": ‹-1.2345e5›}'),
        ("pattern", "[a-z]+", "«ab» [masked] [redacted]"),
        ("pattern", "Erika Muster", "a=«Erika+Muster»&b=«Erika%20Muster»"),
        ("key", "date of birth", '{"Date of Birth": "«1990»", "a": "Date of birth: «1 May»"}'),
    ],
)
def test_single_rules(kind, value, case):
    sent, stored = both(case)
    assert rule(kind, value).mask(sent, None) == stored


def test_a_toolkit_narrows_a_rule():
    body = '{"customer": {"name": "Erika", "birthDate": "x"}}'
    assert masker.mask(body, "crm") == masker.mask(body, None) == body.replace('"x"', '"[masked]"')
    assert "Erika" not in masker.mask(body, "Shop")


@pytest.mark.parametrize(
    "body",
    [
        '{"customer": {"name": "Erika"',
        '{"a": 1}\n{"customer": {"name": "Erika"}}',
        "[{'customer': {'name': 'Erika'}}]",
        "[" * 100_000 + "]" * 100_000,
    ],
    ids=["cut", "lines", "repr", "deep"],
)
def test_unreadable_json_is_withheld_under_a_path_rule_only(body):
    assert masker.mask(body, "shop") is None
    assert masker.mask(body, "crm") == body


@pytest.mark.parametrize(
    ("case", "body"),
    [
        ('HTTP 409: {"customer": {"name": "«Erika»"}, "name": "Lamp"} for «a@example.com»', None),
        ('{"customer": {"name": "«Erika Mu»', None),
        ("Got {'customer': {'name': '«Erika»', 'birthDate': '«1990»'}}", None),
        ("«Jürgen Li» («J%C3%BCrgen%20Li») is blocked", '{"customer": {"name": "J\\u00fcrgen Li"}}'),
        ("«Li» is over the Limit, 200", '{"customer": {"name": {"last": "Li", "Limit": 200}}}'),
        ("«Erika» is blocked", '{"customer": {"name": "Erika", "cut'),
    ],
)
def test_error_texts(case, body):
    sent, stored = both(case)
    assert masker.mask_error(sent, "shop", body) == stored


def test_a_repeated_key_that_hides_an_object_from_a_filter_withholds_the_body():
    assert rule("path", "$[?@.age < 18].n").mask('{"a": {"age": 1, "n": "x"}, "a": 1}', None) is None


def test_no_rules():
    none = parse_rules("")
    assert (none.mask("{a@example.com", "shop"), none.mask_error("a", None, "b")) == ("{a@example.com", "a")


def test_a_file_saved_on_windows():
    saved = parse_rules("\ufeff" + ('keep_headers = ["X-Region"]' + RULES).replace("\n", "\r\n"))
    assert saved.keep_headers == {"x-region"}
    assert saved.mask("KD-123456", None) == MASKED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[rule]]\nkey = "a"\n[[rule]]\nkey = a', "line 4"),
        ('[[rules]]\nkey = "a"', "unknown key `rules`"),
        ('[rule]\nkey = "a"', "[[rule]]"),
        ('[[rule]]\nkey = "a"\n[[rule]]\nkeys = "a"', "Rule 2: unknown key `keys`"),
        ('[[rule]]\ntoolkit = "a"', "Rule 1 must have exactly one"),
        ('[[rule]]\nkey = "a"\npath = "$.a"', "it has `key` and `path`"),
        ("[[rule]]\nkey = 1", "Rule 1: `key` must be a text"),
        ('[[rule]]\nkey = "$.a"', "a path goes in `path`"),
        ('[[rule]]\ndetector = "ssn"', "'ssn' is not one of email, iban, card, phone"),
        ('[[rule]]\npath = "a.b"', "must begin with $"),
        ('[[rule]]\npath = "$.a["', "Rule 1: `path` is not valid"),
        ('[[rule]]\npath = "$[?count($..a) > 1]"', "one value only"),
        ('[[rule]]\npattern = "(?<=a)b"', "Rule 1: `pattern` is not valid"),
        ('[[rule]]\npattern = "a*"', "matches the empty text"),
        ('keep_headers = "a"', "must be a list"),
        ('keep_headers = ["Authorization"]', "never kept"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError) as error:
        parse_rules(text)
    assert message in str(error.value)


FRAGMENTS = [*"\"'\\{}[]<>:=,& \n%ü1", "birthDate", "name", "%22", "</", " a@example.com ", "KD-123456"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)


def documents(leaves, *more):
    keys = st.sampled_from(["customer", "name", "birthDate", "ü", "a"])
    return st.recursive(
        leaves | st.integers() | st.booleans() | st.none(),
        lambda inner: st.one_of(
            st.lists(inner, max_size=3), st.dictionaries(keys, inner, max_size=3), *map(inner.map, more)
        ),
        max_leaves=8,
    )


@pytest.mark.slow
@quick
@given(documents(texts, json.dumps), st.booleans())
def test_json_stays_json_and_a_second_pass_changes_nothing(document, ascii_only):
    masked = masker.mask(json.dumps([document, 107505301260286111], ensure_ascii=ascii_only), "shop")
    assert json.loads(masked)[1] == 107505301260286111
    assert "a@example.com" not in masked
    assert "KD-123456" not in masked
    assert masker.mask(masked, "shop") == masked


@pytest.mark.slow
@quick
@given(documents(st.text('ab"\\ü]}', min_size=1)), st.sampled_from([None, 0, 2]), st.integers(0, 2))
def test_masking_the_text_equals_masking_the_value(document, indent, depth):
    def expected(value, path=()):
        if path == ("customer", "name") or path[-1:] == ("birthDate",):
            return MASKED
        if isinstance(value, dict):
            return {key: expected(item, (*path, key)) for key, item in value.items()}
        return [expected(item, (*path, 0)) for item in value] if isinstance(value, list) else value

    def written(value):
        text = json.dumps(value, indent=indent)
        for _ in range(depth):
            text = json.dumps({"inner": text})
        return text

    document = {"customer": document}
    assert masker.mask(written(document), "shop") == written(expected(document))


steps = st.sampled_from([".customer", ".name", ".ü", "[*]", "..customer", "..name", "..*"])


@pytest.mark.slow
@quick
@given(documents(st.text('a":\\ü]{', max_size=4)), st.lists(steps, max_size=2), st.booleans())
def test_plain_paths_select_what_the_library_does(document, first_steps, ascii_only):
    text = json.dumps([document, {"name": 1}], ensure_ascii=ascii_only, indent=1 if ascii_only else None)
    for last in (".name", "..ü"):
        query = JSONPathEnvironment().compile("$" + "".join(first_steps) + last)
        assert PlainPaths([query]).selected_spans(text) == selected_spans(text, [query])


@pytest.mark.parametrize(
    "case",
    [
        '{"to": "«erika%40example.com»", "cc": "«max@example.com»"}',
        '{"phone": "«030123456%37»"}',
        '{"ph%6Fne": "«0301234567»"}',
        '{"a": "%41", "b": "%42 «4111%201111%201111%201111»"}',
    ],
)
def test_a_few_escapes_in_a_large_body_hide_nothing(case):
    detectors = parse_rules(
        "".join(f'[[rule]]\ndetector = "{name}"\n' for name in ("email", "phone", "card"))
    )
    filler = json.dumps(["an ordinary note"] * 1000)
    sent, stored = both(f"[{filler}, {case}, {filler}]")
    assert detectors.mask(sent, None) == stored
