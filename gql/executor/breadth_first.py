"""Runs each field once for all the objects of a level, where the stock executor makes a task per object.

Values move in columns, one entry per object. A column that holds futures waits for the next wave, so all
loaders of a level batch together. A failure stays in place as an exception; `errors` then deals with it.

Resolvers see three differences: `info.path` has no list positions, `is_type_of` is asked only where the
type is abstract, and neither it nor a list's items may be awaitable.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, islice, repeat
from types import CoroutineType, NoneType
from typing import Any, cast

from graphql import (
    GraphQLAbstractType,
    GraphQLEnumType,
    GraphQLError,
    GraphQLID,
    GraphQLLeafType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLString,
    Undefined,
    get_argument_values,
    get_nullable_type,
    is_list_type,
)
from graphql.execution.collect_fields import GroupedFieldSet
from graphql.pyutils import UndefinedType, is_iterable
from strawberry import Info

from .depth_first import DepthFirstExecutor
from .errors import settle
from .plan import ERROR_SIZE, Direct, Plan, Step

Column = list[Any]

_ITEMS_A_TURN = 200  # of a long list; then other requests get the event loop


def _each(function: Callable[..., Any], values: Iterable[Any], *rest: Any) -> Column:
    """Calls the function once for each value. What it raises takes the result's place."""
    results: Column = []
    calls = map(function, values, *map(repeat, rest), strict=False)
    while True:
        try:
            results.extend(calls)  # keeps what it got before a failure, and `calls` goes on after it
            return results
        except Exception as error:
            results.append(error)


def _guarded(source: Any, info: Info, direct: Direct) -> Any:
    for permission in direct.permissions:
        if permission.has_permission(source, info) is not True:
            return permission.on_unauthorized()
    return direct.function(source, info) if direct.wants_info else direct.function(source)


def _is_value(value: Any) -> bool:
    return not (value is None or value is Undefined or isinstance(value, Exception))


@cache
def _is_ready(kind: type) -> bool:
    """Whether its instances are values: neither null, nor failures, nor still to be awaited."""
    return not (issubclass(kind, NoneType | UndefinedType | Exception) or hasattr(kind, "__await__"))


def _is_one_long_list(step: Step, column: Column) -> bool:
    if len(column) != 1 or type(column[0]) is not list:
        return False
    return len(column[0]) > _ITEMS_A_TURN and is_list_type(get_nullable_type(step.field.type))


def _abandon(value: Any) -> None:
    """Stops the work behind a value that nobody will wait for."""
    if isinstance(value, CoroutineType):
        value.close()
    elif isinstance(value, asyncio.Future):
        if not value.done():
            value.cancel()
        elif not value.cancelled():
            value.exception()  # or asyncio would log a failure as never retrieved


class BreadthFirstExecutor(DepthFirstExecutor):
    def plan(self, root_type: GraphQLObjectType, fields: GroupedFieldSet) -> Plan:
        """A subclass may cache the plan, or refuse it by raising a GraphQLError."""
        return Plan(self, root_type, fields)

    def execute_collected_root_fields(
        self,
        root_type: GraphQLObjectType,
        root_value: Any,
        fields: GroupedFieldSet,
        serially: bool,
        deferred: Any,
    ) -> Any:
        plan = self.plan(root_type, fields)
        if self.has_middleware or deferred or self.abort_signal or not self.error_propagation:
            return super().execute_collected_root_fields(root_type, root_value, fields, serially, deferred)
        return self._run(plan, root_value, serially)

    async def _run(self, plan: Plan, root: Any, serially: bool) -> dict[str, Any]:
        self._waiting: list[tuple[Step, Column, list[dict[str, Any]]]] = []
        self._failed = False
        self._runtime_plans: dict[int, Plan] = {}  # by the id of an object made for an abstract type
        data: dict[str, Any] = {}
        try:
            for steps in ([step] for step in plan.steps) if serially else [plan.steps]:
                [part] = self._objects(steps, [step.key for step in steps], [root])
                while self._waiting:
                    await self._wave()
                if self._failed:
                    settle(self, steps, part, None, self._runtime_plans)
                data |= part
        finally:
            for _, column, _ in self._waiting:
                for value in column:
                    _abandon(value)
        return data

    def _start_coroutines(self) -> list[tuple[Column, int]]:
        """Returns the places of all that the wave waits for. Only the first coroutine needs no task."""
        places: list[tuple[Column, int]] = []
        first_coroutine = None
        for _, column, _ in self._waiting:
            for index, value in enumerate(column):
                if type(value) is CoroutineType and first_coroutine is None:
                    first_coroutine = (column, index)
                    continue
                if type(value) is CoroutineType:
                    column[index] = asyncio.ensure_future(value)
                if type(value) is asyncio.Future or self.is_awaitable(value):
                    places.append((column, index))
        return [first_coroutine, *places] if first_coroutine else places

    async def _wave(self) -> None:
        for column, index in self._start_coroutines():
            try:
                column[index] = await column[index]
            except Exception as error:
                column[index] = error
        wave = self._waiting
        self._waiting = []
        for step, column, objects in wave:
            if _is_one_long_list(step, column):
                completed = [await self._complete_in_turns(step, column[0])]
            else:
                completed = self._complete(step, step.field.type, column)
            key = step.key
            for target, value in zip(objects, completed, strict=True):
                target[key] = value

    async def _complete_in_turns(self, step: Step, items: list[Any]) -> list[Any]:
        completed = []
        for first in range(0, len(items), _ITEMS_A_TURN):
            waiting_before = len(self._waiting)
            [part] = self._complete(step, step.field.type, [items[first : first + _ITEMS_A_TURN]])
            completed += part
            if len(self._waiting) == waiting_before:  # else a pause would split the loaders' batches
                await asyncio.sleep(0)
        return completed

    def _info(self, step: Step) -> Any:
        return self.build_resolve_info(step.field, step.nodes, step.parent_type, step.path)

    def _resolve(self, step: Step, sources: Column) -> Column:
        if direct := step.direct:
            if not (direct.wants_info or direct.permissions):
                return _each(direct.function, sources)
            info: Info = Info(self._info(step), direct.field)
            if direct.permissions:
                return _each(_guarded, sources, info, direct)
            return _each(direct.function, sources, info)
        if step.name == "__typename":
            return [step.parent_type.name] * len(sources)
        first = step.details[0]
        try:
            args = get_argument_values(
                step.field, first.node, self.variable_values, first.fragment_variable_values
            )
        except GraphQLError as error:
            return [error] * len(sources)
        resolve, raw_info = step.field.resolve or self.field_resolver, self._info(step)
        return _each(lambda source: resolve(source, raw_info, **args), sources)

    def _objects(self, steps: Sequence[Step], keys: list[str], sources: Column) -> list[dict[str, Any]]:
        objects: list[dict[str, Any]] = []
        columns = []
        for step in steps:
            column = self._resolve(step, sources)
            kinds = set(map(type, column))
            if step.leaf_type and all(map(_is_ready, kinds)):
                columns.append(self._leaves(step.leaf_type, column, kinds))
            elif any(map(hasattr, kinds, repeat("__await__"))):
                self._waiting.append((step, column, objects))
                columns.append(column)  # holds the key's place
            else:
                columns.append(self._complete(step, step.field.type, column, kinds))
        rows = zip(*columns, strict=True) if columns else repeat((), len(sources))
        objects.extend(map(dict, map(zip, repeat(keys), rows)))
        return objects

    def _complete(self, step: Step, output: Any, column: Column, kinds: set[type] | None = None) -> Column:
        kinds = kinds or set(map(type, column))
        required = type(output) is GraphQLNonNull
        output = output.of_type if required else output
        if NoneType not in kinds and not any(map(issubclass, kinds, repeat((Exception, UndefinedType)))):
            return self._complete_values(step, output, column, kinds) if column else column
        if kinds == {NoneType} and not required:
            return column
        present = list(filter(_is_value, column))
        completed = iter(self._complete(step, output, present))
        if required or any(map(issubclass, kinds, repeat(Exception))):
            self._failed = True
            self.spend(0, (len(column) - len(present)) * ERROR_SIZE * len(step.nodes))
        return [next(completed) if _is_value(value) else value or None for value in column]

    def _complete_values(self, step: Step, output: Any, values: Column, kinds: set[type]) -> Column:
        """No value is null or a failure."""
        if type(output) is GraphQLList:
            return self._lists(step, output, values, kinds)
        if step.is_leaf:
            return self._leaves(output, values, kinds)
        if isinstance(output, GraphQLObjectType):
            return self._planned(step.plan(self, output), values)
        return self._abstract(step, output, values)

    def _planned(self, plan: Plan, sources: Column) -> Column:
        self.spend(0, plan.size * len(sources))
        return self._objects(plan.steps, plan.keys, sources)

    def _leaves(self, output: GraphQLLeafType, values: Column, kinds: set[type]) -> Column:
        if (output is GraphQLString or output is GraphQLID) and kinds == {str}:
            self.spend(0, sum(map(len, values)))
            return values
        try:
            coerce = output.coerce_output_value
            if isinstance(output, GraphQLEnumType):
                coerce = {value: coerce(value) for value in set(values)}.__getitem__
            coerced = list(map(coerce, values))
            if None not in coerced:
                return coerced
        except Exception:
            pass
        self._failed = True
        return _each(lambda value: self.complete_leaf_value(output, value), values)

    def _lists(self, step: Step, output: GraphQLList[Any], values: Column, kinds: set[type]) -> Column:
        if kinds != {list}:
            error = GraphQLError(
                f"Expected Iterable, but did not find one for field '{step.parent_type}.{step.name}'."
            )
            return self._complete(
                step, output, [list(value) if is_iterable(value) else error for value in values]
            )
        count = sum(map(len, values))
        self.spend(0 if step.is_leaf else count, count * 4)
        items = iter(self._complete(step, output.of_type, list(chain.from_iterable(values))))
        return [list(islice(items, len(value))) for value in values]

    def _abstract(self, step: Step, output: GraphQLAbstractType, values: Column) -> Column:
        info, resolve_type = self._info(step), output.resolve_type or self.type_resolver

        def runtime_type(value: Any) -> GraphQLObjectType:
            return self.ensure_valid_runtime_type(
                resolve_type(value, info, output), output, step.details, info, value
            )

        results = _each(runtime_type, values)
        for found in dict.fromkeys(results):
            if isinstance(found, Exception):
                self._failed = True
                continue
            plan = step.plan(self, cast(GraphQLObjectType, found))
            places = [index for index, result in enumerate(results) if result is found]
            for index, made in zip(
                places, self._planned(plan, [values[index] for index in places]), strict=True
            ):
                results[index] = made
                self._runtime_plans[id(made)] = plan
        return results
