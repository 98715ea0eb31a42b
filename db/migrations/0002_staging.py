"""The staging table for OpenTelemetry traces."""

from tortoise import fields, migrations
from tortoise.migrations import operations as ops

from roundlog.db.models.fields import KeyField

_INDEXES = """
ALTER TABLE staged_trace DROP CONSTRAINT staged_trace_pkey, ADD PRIMARY KEY (account_id, key, part);
CREATE INDEX staged_trace_visitor ON staged_trace (account_id, visitor_id) WHERE visitor_id IS NOT NULL;
CREATE INDEX staged_trace_conversation ON staged_trace (account_id, conversation_id)
    WHERE conversation_id IS NOT NULL;
CREATE INDEX staged_trace_expiry ON staged_trace (account_id, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX staged_trace_source ON staged_trace (account_id, source, end_us) WHERE source IS NOT NULL;
"""


class Migration(migrations.Migration):
    dependencies = [("roundlog", "0001_initial")]

    operations = [
        ops.CreateModel(
            name="StagedTrace",
            fields=[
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
            options={"table": "staged_trace", "app": "roundlog", "pk_attr": "key"},
            bases=["Owned"],
        ),
        ops.RunSQL(_INDEXES),
    ]
