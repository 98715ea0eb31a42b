"""What a query may cost: estimated before any SQL, and counted while the response grows."""

from dataclasses import dataclass

from graphql import GraphQLError, GraphQLObjectType, get_argument_values
from graphql.execution.collect_fields import GroupedFieldSet

from ..db.queries.reader import MAX_ROWS, TOO_MANY
from .context import Context
from .documents import MAX_FIELDS
from .errors import too_complex
from .executor import BreadthFirstExecutor, Plan, Step
from .needs import Needs, source_of

PAGE = 50
MAX_PAGE = 200
MAX_ESTIMATE = 50_000
MAX_RESPONSE_BYTES = 32 << 20
PLAIN_LIST = 10

# Plans are kept with their document, within these bounds on memory.
_KEPT_PLANS = 8
_KEPT_FIELDS = 400


def page_size(first: int | None) -> int:
    """A client's null means the same as leaving the argument out."""
    return PAGE if first is None else first


@dataclass
class _Prepared:
    plan: Plan
    estimate: int
    needs: Needs


class LimitedExecutor(BreadthFirstExecutor):
    context_value: Context

    def plan(self, root_type: GraphQLObjectType, fields: GroupedFieldSet) -> Plan:
        if not self.error_propagation:  # which only the depth-first executor knows
            raise GraphQLError("Error propagation cannot be switched off.", self.operation)
        context = self.context_value
        budget = context.budget
        budget.fields += context.document.field_count
        if budget.fields > MAX_FIELDS:
            raise too_complex(f"The operations of this batch have more than {MAX_FIELDS:,} fields in all.")
        prepared = self._prepared(root_type, fields)
        if budget.estimate + prepared.estimate > MAX_ESTIMATE:
            raise too_complex(
                f"The request could return {budget.estimate + prepared.estimate:,} objects, and the limit is"
                f" {MAX_ESTIMATE:,}; ask for smaller pages or fewer nested lists."
            )
        budget.estimate += prepared.estimate
        context.begin(prepared.needs)
        return prepared.plan

    def _prepared(self, root_type: GraphQLObjectType, fields: GroupedFieldSet) -> _Prepared:
        document, is_admin = self.context_value.document, self.context_value.is_admin
        # Only Booleans change which fields run, and only numbers change the estimate.
        values = self.variable_values.coerced
        variables = [(name, value) for name, value in values.items() if isinstance(value, int | None)]
        key = (id(self.operation), is_admin, *variables)
        prepared: _Prepared | None = document.plans.get(key)
        if prepared:
            return prepared
        plan = super().plan(root_type, fields)
        prepared = _Prepared(plan, self._estimate(plan, PLAIN_LIST), Needs(self, plan, is_admin))
        is_small = len(document.plans) < _KEPT_PLANS and document.field_count <= _KEPT_FIELDS
        if is_small and document.holds(self.operation):
            document.plans[key] = prepared
        return prepared

    def _page_size(self, step: Step) -> int:
        """Of a field that takes `first`, and perhaps `last`."""
        arguments = get_argument_values(step.field, step.nodes[0], self.variable_values)
        for name in ("first", "last"):
            size = arguments.get(name)
            if size is not None and not 0 <= size <= MAX_PAGE:
                raise GraphQLError(f"`{name}` must be between 0 and {MAX_PAGE}.", step.nodes[0])
        last: int | None = arguments.get("last")
        return page_size(arguments["first"]) if last is None else last

    def _estimate(self, plan: Plan, list_length: int) -> int:
        """The objects below one object. In a connection, `list_length` is the size of its page."""
        total = 0
        for step in plan.steps:
            if not step.is_leaf and not step.name.startswith("__"):
                total += self._estimate_field(step, list_length)
        return total

    def _estimate_field(self, step: Step, list_length: int) -> int:
        def below(length: int) -> int:
            return max(self._estimate(plan, length) for plan in step.plans(self))

        if "first" in step.field.args:
            if step.is_list:
                return self._page_size(step) * (1 + below(PLAIN_LIST))
            return 1 + below(self._page_size(step))
        source = source_of(step.field)
        if source is None:
            count = list_length if step.is_list else 1
            return count * (1 + below(PLAIN_LIST))
        if source.link is None:  # such as `usage`, which comes with its row
            return below(PLAIN_LIST)
        return source.link.usual_count * (1 + below(PLAIN_LIST))

    def spend(self, objects: int, size: int) -> None:
        budget = self.context_value.budget
        budget.objects += objects
        budget.response_bytes += size
        if budget.objects > MAX_ROWS:
            raise too_complex(TOO_MANY)
        if budget.response_bytes > MAX_RESPONSE_BYTES:
            raise too_complex(
                f"The response would be larger than {MAX_RESPONSE_BYTES >> 20} MiB; ask for less."
            )
