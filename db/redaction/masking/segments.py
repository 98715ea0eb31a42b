"""A JSONPath's segments. The library keeps them in a form of its own, which only this module reads."""

from typing import NamedTuple

from jsonpath_rfc9535 import JSONPathQuery, _ast


class Segment(NamedTuple):
    at_any_depth: bool
    selector_count: int
    names: list[str]  # those of its selectors that are names
    has_wildcard: bool


def segments_of(query: JSONPathQuery) -> list[Segment]:
    segments = []
    for kind, _, selectors in query.segments:
        names = [selector[2] for selector in selectors if selector[0] == _ast.NAME_SELECTOR]
        has_wildcard = any(selector[0] == _ast.WILDCARD_SELECTOR for selector in selectors)
        segments.append(Segment(kind == _ast.DESCENDANT_SEGMENT, len(selectors), names, has_wildcard))
    return segments
