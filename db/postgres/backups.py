"""Backups. They hold only rows and the migrations make the tables, so they fit any schema and server.

pg_dump and pg_restore cannot be the ones to connect: behind a pooler they would leave an empty search path
on other applications' connections.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from gzip import GzipFile
from pathlib import Path

from ..errors import InputError
from ..settings import Settings
from . import citus
from .backup_files import END_OF_BLOCK, BackupFile, not_a_backup, start_of_block, writing
from .connection import Connection, Pool, client, outages
from .migrate import HISTORY, applied_migrations, changing_schema, listed, refuse_newer, tables_after

# Values have one spelling whatever the server's defaults, and a slow disk or pipe may take its time.
_SETTINGS = """
    SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres'; SET LOCAL extra_float_digits = 3;
    SET LOCAL idle_in_transaction_session_timeout = 0"""
_COLUMNS = """
    SELECT attname FROM pg_attribute
    WHERE attrelid = quote_ident($1)::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attnum"""
_INDEXES_AND_LINKS = """
    SELECT format('DROP INDEX %s', indexrelid::regclass) AS drop, pg_get_indexdef(indexrelid) AS create
    FROM pg_index WHERE indrelid = ANY($1::text[]::regclass[]) AND NOT indisunique
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = ANY($1::text[]::regclass[]) AND contype = 'f'"""
_SEQUENCE_UPDATES = """
    SELECT format('SELECT setval(%L, max(%I)) FROM %s', sequence, attname, attrelid::regclass)
    FROM pg_attribute, pg_get_serial_sequence(attrelid::regclass::text, attname) AS sequence
    WHERE attrelid = ANY($1::text[]::regclass[]) AND attnum > 0 AND NOT attisdropped
        AND sequence IS NOT NULL"""


async def back_up(path: Path) -> None:
    """The database stays as it is, so one that is not upgraded yet can be backed up too."""
    with writing(path) as file, outages():
        async with client(Pool.ADMIN).acquire_connection() as db, db.transaction(isolation="repeatable_read"):
            await db.execute(_SETTINGS)
            applied = await applied_migrations(db)
            if not applied:
                raise InputError(
                    "This database holds nothing of Roundlog's;"
                    " check ROUNDLOG_DATABASE_URL or ROUNDLOG_DATA_DIR."
                )
            tables = await tables_after(applied)
            await db.execute(f"LOCK {listed(tables)} IN ACCESS SHARE MODE")  # an upgrade waits for the end
            for table in (HISTORY, *tables):
                await _write_table(db, table, file)


async def _write_table(db: Connection, table: str, file: GzipFile) -> None:
    async def write(data: bytes) -> None:
        try:
            file.write(data)
        except OSError as error:  # not to be taken for the database's
            raise InputError(f"The backup cannot be written ({error.strerror}).") from None

    columns = [row["attname"] for row in await db.fetch(_COLUMNS, table)]
    await write(start_of_block(table, columns))
    await db.copy_from_table(table, columns=columns, output=write)
    await write(END_OF_BLOCK)


async def restore(settings: Settings, path: Path) -> None:
    """In one transaction, with the upgrade of an older backup."""
    backup = BackupFile(settings, path)
    applied = _migrations_of(backup)
    if not applied:
        raise not_a_backup(path)
    refuse_newer(applied, "This backup")
    tables = await tables_after(applied)
    async with changing_schema() as schema:
        db = schema.db
        await db.execute(_SETTINGS)
        was_distributed = await citus.is_distributed(db)
        if schema.applied:
            await db.execute("LOCK account")
            if await db.fetchval("SELECT count(*) FROM account"):
                raise InputError("This database has accounts already; restore into an empty one.")
            await schema.drop()
        await schema.apply(applied)
        await _load(db, backup, tables)
        await schema.upgrade()
        if was_distributed:
            await schema.distribute()
        await db.execute(f"ANALYZE {listed(await tables_after(schema.applied))}")


def _migrations_of(backup: BackupFile) -> set[str]:
    for block in backup.blocks([HISTORY]):
        names = set()
        for line in block.lines:
            row = dict(zip(block.columns, line.decode().rstrip("\n").split("\t"), strict=False))
            if row.get("app") == "roundlog":
                names.add(row["name"])
        return names
    return set()


async def _load(db: Connection, backup: BackupFile, tables: list[str]) -> None:
    missing = set(tables)
    await db.execute(f"TRUNCATE {listed(tables)}")  # of rows that a migration puts in
    async with _without_indexes_and_links(db, tables):
        for block in backup.blocks(tables):
            if block.table not in missing:
                raise InputError(f"The backup holds the table {block.table} of several schemas.")
            missing.remove(block.table)
            await db.copy_to_table(block.table, columns=block.columns, source=block.chunks())
    if missing:
        raise InputError(f"The backup lacks the table {min(missing)}; nothing was restored.")
    for [update] in await db.fetch(_SEQUENCE_UPDATES, tables):
        await db.execute(update)
    await db.execute(f"ANALYZE {listed(tables)}")


@asynccontextmanager
async def _without_indexes_and_links(db: Connection, tables: list[str]) -> AsyncIterator[None]:
    """An index is quicker built at the end, and without foreign keys the tables may come in any order."""
    parts = await db.fetch(_INDEXES_AND_LINKS, tables)
    for part in parts:
        await db.execute(part["drop"])
    yield
    for part in parts:
        await db.execute(part["create"])
