"""The dataloaders of one operation. A link costs one statement at most, however many rows ask for it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any

from aiodataloader import DataLoader

from ..db.queries.links import Link, read_links
from ..db.queries.reader import Reader
from .needs import Needs


class Loaders:
    def __init__(self, reader: Reader, needs: Needs) -> None:
        self._reader = reader
        self._needs = needs
        self._loaders: dict[Hashable, DataLoader[str, Any]] = {}
        self._tasks: list[Any] = []
        self._cancelled = False

    def batched[Value](
        self, name: Hashable, load: Callable[[list[str]], Awaitable[list[Value]]]
    ) -> DataLoader[str, Value]:
        """The one loader of that name. `load` gives a value for each key, in their order."""
        if name not in self._loaders:
            self._loaders[name] = DataLoader(partial(self._run_batch, load))
        return self._loaders[name]

    def follow(self, link: Link, key: str | None) -> Awaitable[Any] | None:
        """The row or rows that the link leads to."""
        if key is None:
            return None
        return self._loader_of(link).load(key)

    def cancel(self) -> None:
        """Stops the batches that still run, and those that have yet to start."""
        self._cancelled = True
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()
        self._loaders.clear()  # they refer back to this, so only a garbage collection would free their rows

    async def _run_batch(
        self, load: Callable[[list[str]], Awaitable[list[Any]]], keys: list[str]
    ) -> list[Any]:
        """A stopped batch answers null, or its keys would be waited for for ever."""
        self._tasks.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            if not self._cancelled:
                return await load(keys)
        return [None] * len(keys)

    def _loader_of(self, link: Link) -> DataLoader[str, Any]:
        return self._loaders.get(link) or self.batched(link, partial(self._load_link, link))

    async def _load_link(self, link: Link, keys: list[str]) -> list[Any]:
        """The statement also fetches the lists below these rows, whose loaders then need none."""
        parts = self._needs.parts(link)
        found, *found_below = await read_links(self._reader, parts, keys)
        for part, rows_by_key in zip(parts[1:], found_below, strict=True):
            loader = self._loader_of(part.link)
            for key, rows in rows_by_key.items():
                loader.prime(key, rows)
        return [found[key] for key in keys]
