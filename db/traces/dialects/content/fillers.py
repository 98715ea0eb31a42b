"""What an application fills a prompt with: a template's variables, and retrieved documents."""

import re
from typing import Any

from ...facts import digest
from ...values import Attributes, first, mapping, mappings, parsed, text
from . import runs
from .chats import Prompt

_NAME_OF_DOCUMENTS = re.compile(r"context|doc|summar|source|passage|instruction|system", re.IGNORECASE)
_DOCUMENT_KEYS = ("page_content", "content", "text")
# The room that a document takes in a prompt, in characters.
_UNKNOWN_DOCUMENT = 40
_SHORTENED_DOCUMENT = 200  # an application may put in only the start of a long one


def possible_messages(variables: Attributes) -> tuple[int, ...]:
    """Digests of the variables that may be what the visitor said, whatever they are called."""
    digests = []
    for name, value in variables.items():
        if _NAME_OF_DOCUMENTS.search(name):
            continue
        message = runs.message_in(value)
        if message:
            digests.append(digest(message))
    return tuple(digests)


def _may_be_in(message: str, value: Any) -> bool:
    """A template prints a structure in its own way, so only a plain value can be ruled out."""
    if not isinstance(value, str):
        value = text(value) or ""
    if value.startswith(("{", "[")):
        return True
    return bool(value) and value in message


def unfill(prompt: Prompt, variables: Attributes) -> None:
    """Leaves of a user message that a template has filled in only the visitor's words, or nothing."""
    message = prompt.message
    if not message:
        return
    prompt.variables = possible_messages(variables)
    if digest(message) in prompt.variables:
        return
    named = runs.message_in(variables)
    if named and named in message:
        prompt.message = named
    elif any(_may_be_in(message, value) for value in variables.values()):
        prompt.message = ""


def _best_document(found: Any) -> Any:
    documents = parsed(found)
    if isinstance(documents, dict):
        documents = first(documents, ("documents", "output"))
    for document in mappings(documents):
        return first(mapping(document.get("kwargs")) or document, _DOCUMENT_KEYS)
    return None


def document_length(found: Any) -> int:
    """How much longer a message gets, at the least, if it takes what a retriever has found."""
    document = _best_document(found)
    if not document or not isinstance(document, str):
        return _UNKNOWN_DOCUMENT
    return min(len(document), _SHORTENED_DOCUMENT)
