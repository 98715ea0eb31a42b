"""The first schema. Its keys and indexes are in the SQL file of the same name."""

from pathlib import Path
from typing import Any

from tortoise import fields, migrations
from tortoise.contrib.postgres.fields import ArrayField
from tortoise.fields.base import OnDelete
from tortoise.migrations import operations as ops

from roundlog.db.enums import Role
from roundlog.db.models.fields import KeyField, NumericField

_Fields = list[tuple[str, Any]]


def _recorded() -> _Fields:
    return [
        ("account_id", fields.IntField()),
        ("id", KeyField(primary_key=True, unique=True, db_index=True)),
        ("digest", fields.BigIntField(null=True)),
        ("erased", fields.BooleanField(default=False)),
    ]


def _metered() -> _Fields:
    return [
        ("input_tokens", fields.BigIntField(default=0)),
        ("output_tokens", fields.BigIntField(default=0)),
        ("cache_read_tokens", fields.BigIntField(default=0)),
        ("cache_write_tokens", fields.BigIntField(default=0)),
        ("reasoning_tokens", fields.BigIntField(default=0)),
        ("cost_usd", NumericField(null=True)),
        ("priced_attempt_count", fields.BigIntField(default=0)),
        ("unpriced_attempt_count", fields.BigIntField(default=0)),
    ]


def _model(name: str, table: str, bases: list[str], columns: _Fields) -> ops.CreateModel:
    [key] = (column for column, field in columns if field.pk)
    options = {"table": table, "app": "roundlog", "pk_attr": key}
    return ops.CreateModel(name=name, fields=columns, options=options, bases=bases)


class Migration(migrations.Migration):
    initial = True

    operations = [
        _model(
            "Account",
            "account",
            ["Model"],
            [
                ("id", fields.IntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ("name", KeyField(unique=True)),
                ("created_at", fields.DatetimeField(auto_now_add=True)),
                ("masking", fields.TextField(default="")),
                ("prices", fields.TextField(default="")),
            ],
        ),
        _model(
            "Attempt",
            "attempt",
            ["Owned", "Metered"],
            [
                ("account_id", fields.IntField()),
                *_metered(),
                ("call_id", KeyField(primary_key=True, unique=True, db_index=True)),
                ("number", fields.IntField()),
                ("internal", fields.BooleanField(default=False)),
                ("started_at", fields.DatetimeField()),
                ("ended_at", fields.DatetimeField()),
                ("duration_ms", fields.BigIntField()),
                ("status", KeyField()),
                ("provider", KeyField(null=True)),
                ("model", KeyField(null=True)),
                ("http_status", fields.IntField(null=True)),
                ("price_source", KeyField(null=True)),
                ("error_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "Call",
            "call",
            ["Recorded", "Metered"],
            [
                *_recorded(),
                *_metered(),
                ("round_id", KeyField(null=True)),
                ("job_id", KeyField(null=True)),
                ("group_id", KeyField()),
                ("internal", fields.BooleanField(default=False)),
                ("started_at", fields.DatetimeField()),
                ("ended_at", fields.DatetimeField()),
                ("duration_ms", fields.BigIntField()),
                ("status", KeyField()),
                ("provider", KeyField(null=True)),
                ("model", KeyField(null=True)),
                ("purpose", KeyField()),
                ("agent", KeyField(null=True)),
                ("attempt_count", fields.IntField()),
                ("providers", ArrayField(element_type="TEXT")),
                ("models", ArrayField(element_type="TEXT")),
                ("tool_names", ArrayField(element_type="TEXT")),
                ("input", fields.TextField(null=True)),
                ("output", fields.TextField(null=True)),
                ("search_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "CallWords",
            "call_words",
            ["Owned"],
            [
                ("account_id", fields.IntField()),
                ("group_id", KeyField(primary_key=True, unique=True, db_index=True)),
                ("words", fields.TextField(null=True)),
            ],
        ),
        _model(
            "Feedback",
            "feedback",
            ["Recorded"],
            [
                *_recorded(),
                ("created_at", fields.DatetimeField()),
                ("updated_at", fields.DatetimeField()),
                ("rating", KeyField()),
                ("reason", KeyField(null=True)),
                ("visitor_id", KeyField(null=True)),
                ("call_id", KeyField(null=True)),
                ("round_id", KeyField(null=True)),
                ("rated_call_id", KeyField(null=True)),
                ("triage_state", KeyField(default="OPEN")),
                ("triage_version", fields.IntField(default=0)),
                ("comment", fields.TextField(null=True)),
                ("triage_notes", fields.TextField(null=True)),
                ("search_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "Job",
            "job",
            ["Recorded", "Metered"],
            [
                *_recorded(),
                *_metered(),
                ("name", KeyField()),
                ("trigger", KeyField()),
                ("status", KeyField()),
                ("owner", KeyField(null=True)),
                ("created_at", fields.DatetimeField()),
                ("updated_at", fields.DatetimeField()),
                ("ended_at", fields.DatetimeField(null=True)),
                ("waiting_on", fields.TextField(null=True)),
                ("error_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "JobApproval",
            "job_approval",
            ["Recorded"],
            [
                *_recorded(),
                ("job_id", KeyField()),
                ("step_id", KeyField(null=True)),
                ("status", KeyField()),
                ("approver", KeyField(null=True)),
                ("requested_at", fields.DatetimeField()),
                ("updated_at", fields.DatetimeField()),
                ("decided_at", fields.DatetimeField(null=True)),
                ("summary", fields.TextField(null=True)),
            ],
        ),
        _model(
            "JobEvent",
            "job_event",
            ["Recorded"],
            [
                *_recorded(),
                ("job_id", KeyField()),
                ("name", KeyField()),
                ("occurred_at", fields.DatetimeField()),
                ("data", fields.TextField(null=True)),
            ],
        ),
        _model(
            "JobStep",
            "job_step",
            ["Recorded"],
            [
                *_recorded(),
                ("job_id", KeyField()),
                ("name", KeyField()),
                ("status", KeyField()),
                ("started_at", fields.DatetimeField()),
                ("updated_at", fields.DatetimeField()),
                ("ended_at", fields.DatetimeField(null=True)),
                ("summary", fields.TextField(null=True)),
            ],
        ),
        _model(
            "PriceList",
            "price_list",
            ["Model"],
            [
                ("id", fields.IntField(generated=True, primary_key=True, unique=True, db_index=True)),
                ("loaded_at", fields.DatetimeField(auto_now_add=True)),
                ("data", fields.BinaryField()),
            ],
        ),
        _model(
            "Round",
            "round",
            ["Recorded", "Metered"],
            [
                *_recorded(),
                *_metered(),
                ("started_at", fields.DatetimeField()),
                ("conversation_id", KeyField(null=True)),
                ("visitor_id", KeyField(null=True)),
                ("widget_id", KeyField(null=True)),
                ("updated_at", fields.DatetimeField(null=True)),
                ("sent_ended_at", fields.DatetimeField(null=True)),
                ("sent_status", KeyField(null=True)),
                ("status", KeyField()),
                ("duration_ms", fields.BigIntField(null=True)),
                ("call_count", fields.IntField(default=0)),
                ("attempt_count", fields.IntField(default=0)),
                ("retried", fields.BooleanField(default=False)),
                ("models", ArrayField(element_type="TEXT")),
                ("answer_call_id", KeyField(null=True)),
                ("deciding_call_ids", ArrayField(element_type="TEXT")),
                ("visitor_message", fields.TextField(null=True)),
                ("answer", fields.TextField(null=True)),
            ],
        ),
        _model(
            "Token",
            "token",
            ["Model"],
            [
                ("id", fields.IntField(generated=True, primary_key=True, unique=True, db_index=True)),
                (
                    "account",
                    fields.ForeignKeyField(
                        "roundlog.Account",
                        source_field="account_id",
                        db_constraint=True,
                        to_field="id",
                        on_delete=OnDelete.CASCADE,
                    ),
                ),
                ("name", KeyField()),
                (
                    "role",
                    fields.CharEnumField(
                        description="ADMIN: ADMIN\nMEMBER: MEMBER\nINGEST: INGEST",
                        enum_type=Role,
                        max_length=16,
                    ),
                ),
                ("sha256", KeyField(unique=True)),
                ("created_at", fields.DatetimeField(auto_now_add=True)),
                ("revoked_at", fields.DatetimeField(null=True)),
            ],
        ),
        _model(
            "ToolRollup",
            "tool_rollup",
            ["Rollup"],
            [
                ("account_id", fields.IntField()),
                ("minutes", fields.IntField()),
                ("start", fields.DatetimeField()),
                ("lane", fields.IntField()),
                ("durations", NumericField()),
                ("tool_name", KeyField(primary_key=True, unique=True, db_index=True)),
                ("toolkit", KeyField()),
                ("run_count", fields.BigIntField()),
                ("failed_count", fields.BigIntField()),
                ("rejected_count", fields.BigIntField()),
                ("timeout_count", fields.BigIntField()),
                ("not_sent_count", fields.BigIntField()),
                ("other_failure_count", fields.BigIntField()),
                ("retry_count", fields.BigIntField()),
            ],
        ),
        _model(
            "ToolRun",
            "tool_run",
            ["Recorded"],
            [
                *_recorded(),
                ("round_id", KeyField(null=True)),
                ("job_id", KeyField(null=True)),
                ("invocation_id", KeyField(null=True)),
                ("retry_count", fields.IntField(default=0)),
                ("started_at", fields.DatetimeField()),
                ("duration_ms", fields.BigIntField(null=True)),
                ("tool_name", KeyField()),
                ("toolkit", KeyField(null=True)),
                ("status", KeyField()),
                ("failure_kind", KeyField(null=True)),
                ("method", KeyField(null=True)),
                ("http_status", fields.IntField(null=True)),
                ("has_request", fields.BooleanField(default=False)),
                ("has_response", fields.BooleanField(default=False)),
                ("request_truncated", fields.BooleanField(default=False)),
                ("response_truncated", fields.BooleanField(default=False)),
                ("response_withheld", fields.BooleanField(default=False)),
                ("endpoint", fields.TextField(null=True)),
                ("url", fields.TextField(null=True)),
                ("request_headers", fields.TextField(null=True)),
                ("request_body", fields.TextField(null=True)),
                ("response_headers", fields.TextField(null=True)),
                ("response_body", fields.TextField(null=True)),
                ("error_text", fields.TextField(null=True)),
                ("search_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "TriageChange",
            "triage_change",
            ["Owned"],
            [
                ("account_id", fields.IntField()),
                ("feedback_id", KeyField(primary_key=True, unique=True, db_index=True)),
                ("version", fields.IntField()),
                ("changed_at", fields.DatetimeField()),
                ("changed_by", KeyField()),
                ("state", KeyField()),
                ("notes", fields.TextField(null=True)),
            ],
        ),
        _model(
            "UsageRollup",
            "usage_rollup",
            ["Rollup", "Metered"],
            [
                ("account_id", fields.IntField()),
                ("minutes", fields.IntField()),
                ("start", fields.DatetimeField()),
                ("lane", fields.IntField()),
                ("durations", NumericField()),
                *_metered(),
                ("model", KeyField(primary_key=True, unique=True, db_index=True)),
                ("provider", KeyField()),
                ("attempt_count", fields.BigIntField()),
                ("failed_attempt_count", fields.BigIntField()),
                ("internal_cost_usd", NumericField()),
                ("internal_priced_count", fields.BigIntField()),
            ],
        ),
        _model(
            "Violation",
            "violation",
            ["Recorded"],
            [
                *_recorded(),
                ("occurred_at", fields.DatetimeField()),
                ("reasons", ArrayField(element_type="TEXT")),
                ("policy_version", KeyField(null=True)),
                ("message", fields.TextField(null=True)),
                ("reply", fields.TextField(null=True)),
                ("search_text", fields.TextField(null=True)),
            ],
        ),
        _model(
            "StagedTrace",
            "staged_trace",
            ["Owned"],
            [
                ("account_id", fields.IntField()),
                ("key", KeyField(primary_key=True, unique=True, db_index=True)),
                ("part", fields.IntField()),
                ("trace_id", KeyField(null=True)),
                ("visitor_id", KeyField(null=True)),
                ("conversation_id", KeyField(null=True)),
                ("expires_at", fields.DatetimeField(null=True)),
                ("source", fields.BigIntField(null=True)),
                ("start_us", fields.BigIntField(null=True)),
                ("end_us", fields.BigIntField(null=True)),
                ("alone", fields.BooleanField(default=False)),
                ("facts", fields.BinaryField()),
            ],
        ),
        ops.RunSQL(Path(__file__).with_suffix(".sql").read_text()),
    ]
