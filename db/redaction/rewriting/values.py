"""Reads the value after a name: in JSON, Python reprs, forms, `Name: value` lines, XML and HTML."""

import re
from enum import Enum, auto
from functools import cached_property

from .edits import MASKED, REDACTED, STRING, Hit
from .views import View


class Form(Enum):
    MEMBER = auto()  # "name": value, <name>value</name>, name="value"
    PARAMETER = auto()  # name=value
    LINE = auto()  # name: value, at the start of a line
    PHRASE = auto()  # name: value, in running text


# Values as JSON and Python write them.
_QUOTED = re.compile(r"""[bu]?(?:"((?>[^"\\\0]++|\\[^\0])*+)|'((?>[^'\\\0]++|\\[^\0]|(?<=\w)'(?=\w))*+))""")
_SCALAR = re.compile(r"""[^\s,}\])"'\\\0<]++""")
_CALL = re.compile(r"[A-Za-z_][\w.]{0,64}+(?=\()")  # SecretStr(
_BRACKET_OR_STRING = re.compile(
    rf"""{STRING}|(?<!\w)[bu]?'(?>[^'\\\0]++|\\[^\0])*+'|[\[\]{{}}()\0]|"[^\0]*+"""
)
# A quote that ends the JSON string round a name, and so opens no value.
_CLOSING_QUOTE = re.compile(r"""["'](?:\s*+(?:[}\])]++(?:[,\s\0]|\Z)|\Z)|[,:](?:\s|["'{\[]))""")

# What stands between a name and its value.
_MEMBER = re.compile(r"""\]?(?P<quote>["'])\s*+(?::|=>|\]?\s*+=)\s*+""")  # "name": or ["name"] =
_PAIR = re.compile(  # ("name", "…") or {"name": "name", "value": …}
    r"""(?P<quote>["'])\s*+,\s*+(?:(?P<value_key>["']?[vV]alue["']?\s*+[:=]\s*+)|(?=[bu]?["']))"""
)
_ASSIGNMENT = re.compile(r"\]?(?:\[\d*\])?(?:=|[ \t]++=>?[ \t]*+)(?!=)")
_COLON = re.compile(r"(?: provided)?[ \t]*+:(?![:/])[ \t]*+(?P<tags>(?></?\w[^<>]{0,200}+>\s*+){0,4}+)")
_NEXT_CELL = re.compile(r"</(?:t[dh]|dt|label|key)>\s*+(?!<th\b)(?><\w[^<>]{0,200}+>\s*+){1,4}+")
_MULTIPART_BODY = re.compile(r'"\r?\n(?>[\w-]++:[^\n\0]{0,200}+\n){0,4}+\r?\n((?>[^\r\n\0]++|\r?\n(?!--))*+)')

# Markup.
_NAMING_ATTRIBUTE = re.compile(r"""\s(?:name|id|class|key|itemprop|property)=["']\Z""", re.IGNORECASE)
_VALUE_ATTRIBUTE = re.compile(r"""\s(?:value|content)=(?=["'])""", re.IGNORECASE)
_TAG = re.compile(r"<(?P<slash>/?)(?P<name>[\w:.-]++)[^<>\0]*+>|<!\[CDATA\[(?>[^\]]++|\](?!\]>))*+")
_OPEN_TAG = re.compile(r"<(?:[\w.-]++:)?\Z")
_TEXT = re.compile(r"[^<\0]*+")

# Values without quotes. Each ends before what looks like the next field.
_LONE_BACKSLASH = r"""\\(?![\\"'/bfnrtu])"""
_PARAMETER = re.compile(
    rf"""[^&="'\\\r\n\0<>;,]++(?=&[\w.\[\]%-]++=)
    |(?>[^\s&"'\\\0<>;,]++|'(?=\w)|[;,](?![\w-]{{1,64}}+=)|{_LONE_BACKSLASH})++""",
    re.VERBOSE,
)
_LINE = re.compile(
    rf"""(?>[^\r\n"'\\\0<;,]++|'(?=\w)|<(?![/\w])|[;,](?!\s*+[\w-]{{1,64}}+:)|(?<==){STRING}
    |(?<=\ )"[^"\r\n\0]{{1,64}}+"|{_LONE_BACKSLASH})++""",
    re.VERBOSE,
)
_PHRASE = re.compile(
    rf"""(?i:(?:bearer|basic|token|digest|apikey|bot|negotiate)\ ++)?
    (?>[^\s"'\\\0<]++|(?<=;)\ (?=[\w.-]{{1,64}}+=)|{_LONE_BACKSLASH})++""",
    re.VERBOSE,
)
_INDENTED_BLOCK = re.compile(r"\r?\n[ \t]++((?>[^\r\n\0\"\\]++|\r?\n[ \t])++)")
_MORE_WORDS = re.compile(r"(?>\ (?![\w.-]{1,64}+[=:])[^\s&\"'\\\0<>;,]++)*+")
_LINE_START = re.compile(r"(?:\A|[\r\n\0])[ \t>*-]*+\Z")


def container_end(text: str, start: int) -> int:
    """Where the bracket at `start` is closed, or else where its text ends."""
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, start):
        first = text[token.start()]
        if first == "\0":
            return token.start()
        if first in "[{(":
            depth += 1
        elif first in "]})":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)


class ValueReader:
    """Reads one view. With `whole_phrases`, a value in running text is more than one word."""

    def __init__(self, view: View, *, whole_phrases: bool) -> None:
        self._view = view
        self._text = view.text
        self._whole_phrases = whole_phrases

    def after_name(self, start: int, end: int) -> tuple[Form, Hit | None]:
        """The value of the name at this place, if it has one."""
        text = self._text
        if text.startswith(('"', "'", ']"', "]'"), end):
            return Form.MEMBER, self._after_quoted_name(start, end)
        if self._view.is_json:
            return Form.MEMBER, None
        character_before = text[start - 1 : start]
        if character_before in ("<", ":") and (tag := self._before(_OPEN_TAG, start)):
            return Form.MEMBER, self._element(tag.start())
        if assignment := _ASSIGNMENT.match(text, end):
            return self._assigned(assignment.end(), is_in_url=character_before in ("?", "&"))
        if text.startswith("--", start) and text.startswith(" ", end):
            return self._after_separator(end + 1, Form.PHRASE)
        if colon := _COLON.match(text, end):
            starts_line = colon["tags"] or self._before(_LINE_START, start)
            return self._after_separator(colon.end(), Form.LINE if starts_line else Form.PHRASE)
        if cell := _NEXT_CELL.match(text, end):
            return Form.MEMBER, self._bare(_TEXT, cell.end())
        return Form.MEMBER, None

    def member(self, start: int, quote_at: int) -> Hit | None:
        """A value as JSON or Python writes it. Its key has a quote at `quote_at`."""
        text = self._text
        if hit := self._quoted(start):
            return hit
        if text.startswith((MASKED, REDACTED), start):
            return None
        call = _CALL.match(text, start)
        opening = call.end() if call else start
        if text.startswith(("[", "{", "("), opening):
            return Hit(start, container_end(text, opening), self._view.spelling(quote_at))
        if scalar := _SCALAR.match(text, start):
            return Hit(start, scalar.end(), self._view.spelling(quote_at))
        return None

    def _after_quoted_name(self, start: int, end: int) -> Hit | None:
        is_json = self._view.is_json
        if member := _MEMBER.match(self._text, end):
            is_json_key = member["quote"] == '"' and member[0].rstrip().endswith(":")
            if is_json and not is_json_key:
                return None  # inside a string, which the next view reads
            return self.member(member.end(), member.start("quote"))
        pair = _PAIR.match(self._text, end)
        if pair and self._is_name_of_pair(start, end, pair):
            return self.member(pair.end(), end)
        if not is_json and self._before(_NAMING_ATTRIBUTE, start):
            return self._named_by_attribute(start, end)
        return None

    def _is_name_of_pair(self, start: int, end: int, pair: re.Match[str]) -> bool:
        text = self._text
        if text[start - 1 : start] != pair["quote"]:
            return False
        if self._view.is_json and pair["quote"] != '"':
            return False
        if pair["value_key"]:
            return not self._view.is_json or pair["value_key"].startswith('"')
        opener = text[max(0, start - 16) : start - 1].rstrip("b \r\n")[-1:]
        if opener == "[":
            # ["password", "email"] is a list of names, but ["x-api-key", "…"] is a header.
            name = text[start:end]
            return "-" in name or name.lower() in ("authorization", "cookie")
        return opener == "("

    def _assigned(self, start: int, *, is_in_url: bool) -> tuple[Form, Hit | None]:
        form, hit = self._after_separator(start, Form.PARAMETER)
        if hit and self._whole_phrases and not is_in_url:
            words = _MORE_WORDS.match(self._text, hit.end)
            if words:
                hit.end = words.end()
        return form, hit

    def _after_separator(self, start: int, form: Form) -> tuple[Form, Hit | None]:
        text = self._text
        if _CLOSING_QUOTE.match(text, start):
            return form, None
        if hit := self._quoted(start):
            return Form.MEMBER, hit
        call = _CALL.match(text, start)
        if call or text.startswith(("{", "["), start):
            end = container_end(text, call.end() if call else start)
            rest = self._bare(_LINE if form is Form.LINE else _PARAMETER, end)
            return form, Hit(start, rest.end if rest else end)
        if form is Form.PARAMETER:
            return form, self._bare(_PARAMETER, start)
        if block := _INDENTED_BLOCK.match(text, start):
            return form, Hit(*block.span(1))
        if form is Form.LINE or self._whole_phrases:
            return form, self._bare(_LINE, start)
        return form, self._bare(_PHRASE, start)

    def _named_by_attribute(self, start: int, end: int) -> Hit | None:
        """As in `<input name="pin" value="…">`, `<b class="pin">…</b>` and a part of a multipart form."""
        text = self._text
        if body := _MULTIPART_BODY.match(text, end):
            return Hit(*body.span(1))
        tag_start = text.rfind("<", max(0, start - 500), start)
        if tag_start < 0:
            return None
        tag_end = text.find(">", end, end + 5000)
        if tag_end < 0:
            tag_end = end + 500
        if attribute := _VALUE_ATTRIBUTE.search(text, tag_start, tag_end):
            return self._quoted(attribute.end())
        if tag_start in self._closing_tags:
            return self._element(tag_start)
        return None

    def _element(self, start: int) -> Hit | None:
        tag = _TAG.match(self._text, start)
        if not tag or tag[0].endswith("/>"):
            return None
        if start in self._closing_tags:
            return Hit(tag.end(), self._closing_tags[start])
        if self._text.startswith(" ", tag.end()):
            return None  # a placeholder, as in `--token <token> FILE`
        return self._bare(_TEXT, tag.end())

    @cached_property
    def _closing_tags(self) -> dict[int, int]:
        """From the start of each opening tag to the start of its closing tag."""
        open_by_name: dict[str, list[int]] = {}
        closing = {}
        for tag in _TAG.finditer(self._text):
            if not tag["name"] or tag[0].endswith("/>"):
                continue
            still_open = open_by_name.setdefault(tag["name"].lower(), [])
            if not tag["slash"]:
                still_open.append(tag.start())
            elif still_open:
                closing[still_open.pop()] = tag.start()
        return closing

    def _before(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.search(self._text, max(0, position - 24), position)

    def _quoted(self, start: int) -> Hit | None:
        match = _QUOTED.match(self._text, start)
        if not match:
            return None
        between_quotes = match.lastindex or 0  # the group for " or the one for '
        return Hit(*match.span(between_quotes))

    def _bare(self, pattern: re.Pattern[str], start: int) -> Hit | None:
        """Leaves the punctuation after the value, but for a bracket that the value opened."""
        match = pattern.match(self._text, start)
        if not match:
            return None
        value = match[0].rstrip(" \t.,;:)]}")
        if match[0].startswith("]", len(value)) and "[" in value:
            value += "]"
        return Hit(start, start + len(value))
