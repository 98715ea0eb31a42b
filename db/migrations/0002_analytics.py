"""The schema of 0.2.0. Keys, indexes and copied values are in the SQL file of the same name."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tortoise import fields, migrations
from tortoise.contrib.postgres.fields import ArrayField
from tortoise.fields.db_defaults import SqlDefault
from tortoise.migrations import operations as ops

from ..models.fields import KeyField

# Should these change, the migration that says so signs every text again.
from ..search import fold, folded_copy, quarter_of, signature

_NEXT = "account_id = $1 AND account_id > 0 AND (started_at, id) > ($2, $3) ORDER BY started_at, id LIMIT 500"
_ROUNDS = f"SELECT started_at, id, visitor_message, answer FROM round WHERE {_NEXT}"
_CALLS_WITHOUT_ROUND = f"""
    SELECT started_at, id, group_id, input, output FROM call
    WHERE round_id IS NULL AND NOT internal AND {_NEXT}"""
_CALLS_OF_ROUNDS = """
    SELECT call.* FROM unnest($2::text[]) AS wanted(key), LATERAL (
        SELECT started_at, group_id, input, output FROM call
        WHERE account_id = $1 AND group_id = wanted.key AND round_id IS NOT NULL AND NOT internal OFFSET 0
    ) AS call"""

_Entry = tuple[str, datetime, str | None]  # a group, a time, and a text that must be found there


async def _batches(db: Any, sql: str, account_id: int) -> AsyncIterator[list[Any]]:
    position = datetime.min.replace(tzinfo=UTC), ""
    while rows := await db.fetch(sql, account_id, *position):
        yield rows
        position = rows[-1]["started_at"], rows[-1]["id"]


async def _sign(db: Any, account_id: int, entries: Iterable[_Entry]) -> None:
    texts = defaultdict(set)
    for group_id, time, text in entries:
        if text:
            texts[quarter_of(time), group_id].add(text)
    records = []
    for quarter, group_id in sorted(texts):
        size, bits = signature(fold(text) or "" for text in texts[quarter, group_id])
        records.append((account_id, group_id, quarter, size, bits))
    await db.copy_records_to_table("signature", records=records)


async def _sign_rounds(db: Any, account_id: int, rounds: list[Any]) -> None:
    starts = {round["id"]: round["started_at"] for round in rounds}
    entries: list[_Entry] = []
    for start, id, *texts in rounds:
        entries += [(id, start, text) for text in texts]
    for start, group_id, *texts in await db.fetch(_CALLS_OF_ROUNDS, account_id, list(starts)):
        entries += [(group_id, time, text) for text in texts for time in (start, starts[group_id])]
    await _sign(db, account_id, entries)


async def _fold_rounds(db: Any, account_id: int, rounds: list[Any]) -> None:
    copies = []
    for _, id, *columns in rounds:
        texts = list(filter(None, columns))
        copy = folded_copy(texts, [fold(text) or "" for text in texts])
        if copy is not None:
            copies.append((account_id, id, copy))
    await db.executemany("UPDATE round SET search_text = $3 WHERE account_id = $1 AND id = $2", copies)


async def _index_stored_texts(apps: Any, editor: Any) -> None:
    async with editor.client.acquire_connection() as db:
        for [account_id] in await db.fetch("SELECT id FROM account"):
            async for rounds in _batches(db, _ROUNDS, account_id):
                await _sign_rounds(db, account_id, rounds)
                await _fold_rounds(db, account_id, rounds)
            async for calls in _batches(db, _CALLS_WITHOUT_ROUND, account_id):
                entries = [(group_id, start, text) for start, _, group_id, *texts in calls for text in texts]
                await _sign(db, account_id, entries)


def _name() -> KeyField:
    return KeyField(null=True)


def _names() -> ArrayField:
    return ArrayField(element_type="TEXT", db_default=SqlDefault("'{}'"))


def _flag() -> Any:
    return fields.BooleanField(default=False, db_default=False)


def _time() -> Any:
    return fields.DatetimeField(null=True)


def _long() -> Any:
    return fields.BigIntField(null=True)


def _text_key() -> KeyField:
    return KeyField(primary_key=True, unique=True, db_index=True)


def _number_key() -> Any:
    return fields.BigIntField(primary_key=True, generated=False, unique=True, db_index=True)


def _add(model: str, /, **columns: Any) -> list[ops.AddField]:
    return [ops.AddField(model_name=model, name=name, field=field) for name, field in columns.items()]


def _create(model: str, table: str, /, **columns: Any) -> ops.CreateModel:
    [key] = (name for name, field in columns.items() if field.pk)
    return ops.CreateModel(
        name=model,
        fields=[("account_id", fields.IntField()), *columns.items()],
        options={"table": table, "app": "roundlog", "pk_attr": key},
        bases=["Owned"],
    )


class Migration(migrations.Migration):
    dependencies = [("roundlog", "0001_initial")]

    operations = [
        *_add("Account", text_days=fields.IntField(null=True), texts_erased_until=_time()),
        *_add("Token", expires_at=_time()),
        *_add(
            "Round",
            labels=_names(),
            fell_back=_flag(),
            answer_in_call=_flag(),
            search_text=fields.TextField(null=True),
        ),
        *_add(
            "Call",
            labels=_names(),
            widget_id=_name(),
            finish_reason=_name(),
            held_until=_time(),
            input_in_round=_flag(),
        ),
        *_add(
            "Attempt",
            finish_reason=_name(),
            first_token_ms=_long(),
            snapshot=_name(),
            # The default tells the stored attempts from later ones, and rewrites no row.
            bill_details=KeyField(null=True, db_default=""),
        ),
        *_add("ToolRun", labels=_names(), widget_id=_name(), unnumbered=_flag()),
        *_add("Job", labels=_names()),
        *_add(
            "Feedback",
            labels=_names(),
            widget_id=_name(),
            rated_round_id=_name(),
            model=_name(),
            models=_names(),
            tool_names=_names(),
            triage_assignee=_name(),
            withdrawn=_flag(),
        ),
        *_add("TriageChange", assignee=_name(), reopened=_flag()),
        # A staged trace keeps version 1 until it changes.
        *_add(
            "StagedTrace",
            version=fields.IntField(db_default=1),
            round_id=_name(),
            opens_us=_long(),
            closes_us=_long(),
        ),
        _create("ErasureMark", "erasure_mark", key=_text_key(), before=_time()),
        _create(
            "SourceDay",
            "source_day",
            day=fields.DateField(),
            sender=_number_key(),
            writer=fields.IntField(),
            last_seen_at=fields.DatetimeField(),
            service=_name(),
            scope=_name(),
            version=_name(),
            spans=fields.BigIntField(),
            not_understood=fields.BigIntField(),
            no_text=fields.BigIntField(),
            no_usage=fields.BigIntField(),
            unpriced=fields.BigIntField(),
            cut_off=fields.BigIntField(),
            rejected=fields.BigIntField(),
        ),
        _create(
            "RoundMove",
            "round_move",
            number=_number_key(),
            round_id=KeyField(),
            old_start=fields.DatetimeField(),
        ),
        # Signatures take the place of the calls' words.
        ops.DeleteModel(name="CallWords"),
        _create(
            "Signature",
            "signature",
            group_id=_text_key(),
            quarter=fields.DatetimeField(),
            size=fields.IntField(),
            bits=fields.BinaryField(),
        ),
        # The new rollups start empty: statistics read the rows until a server has built them.
        ops.DeleteModel(name="UsageRollup"),
        ops.DeleteModel(name="ToolRollup"),
        _create(
            "RollupSpan",
            "rollup_span",
            id=_number_key(),
            source=KeyField(),
            starts_at=fields.DatetimeField(),
            ends_at=fields.DatetimeField(),
            built=fields.BooleanField(default=False),
        ),
        _create(
            "Rollup",
            "rollup",
            id=_number_key(),
            span_id=fields.BigIntField(),
            minutes=fields.IntField(),
            omitted=ArrayField(element_type="TEXT"),
            size=fields.IntField(),
            indexed=ArrayField(element_type="TEXT"),
        ),
        _create(
            "RollupRow",
            "rollup_row",
            rollup_id=_number_key(),
            starts_at=fields.DatetimeField(),
            keys=ArrayField(element_type="TEXT"),
            labels=ArrayField(element_type="TEXT"),
            counts=ArrayField(element_type="BIGINT"),
            costs=ArrayField(element_type="NUMERIC"),
            durations=fields.BinaryField(null=True),
            key_1=KeyField(null=True),
            key_2=KeyField(null=True),
            key_3=KeyField(null=True),
        ),
        ops.RunSQL(Path(__file__).with_suffix(".sql").read_text()),
        ops.RunPython(_index_stored_texts),
    ]
