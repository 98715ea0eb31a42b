"""The native records as a JSON Schema, made from their types.

It walks msgspec's description of the types because `msgspec.json.schema` raises on a `Raw` default,
and would be stricter than the server about ids, enums and decimals.
"""

import re
from typing import Any

from msgspec import inspect

from .. import labels
from ..enums import Status
from ..money import MAX_COST_USD
from . import format as records
from . import values
from .attempts import Attempt

Schema = dict[str, Any]

_DESCRIPTION = (
    "One record for POST /v1/records. The server also checks what a schema cannot say:"
    " an end is not before its start, times lie in the years 1970 to 2999,"
    " a label's name has letters, digits, `_`, `.` and `-` alone,"
    " a tool run that succeeded has no failureKind, and a cost sent as a string is in range."
)
_TIME = r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:?\d\d)$"
_DECIMAL = r"^\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_LABELS = {
    "type": ["object", "null"],
    "maxProperties": labels.MAX_LABELS,
    "propertyNames": {"minLength": 1, "maxLength": labels.MAX_NAME},
    "additionalProperties": {"type": ["string", "number", "boolean", "null"], "maxLength": labels.MAX_VALUE},
}


def _given(**keywords: Any) -> Schema:
    return {name: value for name, value in keywords.items() if value is not None}


def _in_any_case(name: str) -> str:
    return re.sub("[A-Z]", lambda letter: f"[{letter[0]}{letter[0].lower()}]", name)


def _words(names: list[str]) -> Schema:
    """`examples` gives editors something to offer."""
    choices = "|".join(map(_in_any_case, names))
    return {"type": "string", "pattern": f"^({choices})$", "examples": names}


def _field(field: inspect.Field, definitions: Schema) -> Schema:
    if field.name == "labels":
        return _LABELS
    return _schema(field.type, definitions)


def _object(struct: inspect.StructType, definitions: Schema) -> Schema:
    properties = {field.encode_name: _field(field, definitions) for field in struct.fields}
    required = [field.encode_name for field in struct.fields if field.required]
    if struct.cls in (Attempt, records.ToolRun):  # sent once they are over
        properties["status"] = _words([status.value for status in Status if status is not Status.RUNNING])
    if struct.tag_field:
        properties = {struct.tag_field: {"const": struct.tag}, **properties}
        required.insert(0, struct.tag_field)
    return _given(
        description=struct.cls.__doc__,
        type="object",
        properties=properties,
        required=required or None,
        additionalProperties=not struct.forbid_unknown_fields,
    )


def _schema(info: inspect.Type, definitions: Schema) -> Schema:
    match info:
        case inspect.StructType(cls=cls):
            definitions[cls.__name__] = _object(info, definitions)
            return {"$ref": f"#/$defs/{cls.__name__}"}
        case inspect.UnionType(types=[whole, inspect.FloatType(), null]):  # "integer" takes 12.0 too
            return _schema(inspect.UnionType((whole, null)), definitions)
        case inspect.UnionType(types=[only, inspect.NoneType()]) if not isinstance(only, inspect.StructType):
            schema = _schema(only, definitions)
            types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
            return schema | {"type": [*types, "null"]}
        case inspect.UnionType():
            return {"anyOf": [_schema(member, definitions) for member in info.types]}
        case inspect.ListType():
            items = _schema(info.item_type, definitions)
            return _given(type="array", items=items, minItems=info.min_length, maxItems=info.max_length)
        case inspect.DictType():
            return {"type": "object", "additionalProperties": _schema(info.value_type, definitions)}
        case inspect.EnumType():
            return _words([word.value for word in info.cls])
        case inspect.CustomType(cls=values.Id):
            return {"type": ["string", "number"], "minLength": 1, "maxLength": values.MAX_NAME}
        case inspect.DecimalType():
            most = int(MAX_COST_USD)
            return {"type": ["string", "number"], "pattern": _DECIMAL, "minimum": 0, "maximum": most}
        case inspect.DateTimeType():
            return {"type": "string", "format": "date-time", "pattern": _TIME}
        case inspect.StrType():
            return _given(type="string", minLength=info.min_length, maxLength=info.max_length)
        case inspect.IntType():
            return _given(type="integer", minimum=info.ge, maximum=info.le)
        case inspect.BoolType():
            return {"type": "boolean"}
        case inspect.NoneType():
            return {"type": "null"}
        case inspect.RawType():
            return {"description": "A string, or any JSON value."}
    raise NotImplementedError(f"There is no JSON Schema for {info}.")


def record_schema() -> Schema:
    definitions: Schema = {}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Roundlog record",
        "description": _DESCRIPTION,
        **_schema(inspect.type_info(records.AnyRecord), definitions),
        "$defs": definitions,
    }
