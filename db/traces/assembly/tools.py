"""Which tools ran, which HTTP requests did they send, and which calls got their results?"""

from collections import defaultdict
from operator import attrgetter

import msgspec

from ...enums import FinishReason, Purpose
from ..facts import SLACK, Fact, Kind, Prompt, Tool, in_order
from .calls import Call
from .tree import Tree

_MAX_TOOL_NAMES = 100  # that are inferred for one call
_HANDOFF = "transfer_to_"  # how agent frameworks name the function that hands over to another agent


class ToolCall(msgspec.Struct, gc=False):
    """One call of a tool, with every span that recorded it."""

    lead: Fact  # the outermost
    tool: Tool
    facts: list[Fact]


def tool_calls_in(facts: list[Fact], tree: Tree) -> list[ToolCall]:
    """Oldest first."""
    found: dict[int, ToolCall] = {}
    repeats = []
    by_call_id: dict[tuple[int, str], Fact] = {}
    for fact in sorted((fact for fact in facts if fact.tool), key=in_order):
        assert fact.tool
        repeated = tree.repeated_tool(fact, tree.place_of(fact))
        if not repeated and fact.tool.call_id:  # a second library may record it beside the first
            twin = by_call_id.get((fact.tool.call_id, fact.tool.name))
            if twin and fact.end <= twin.end and fact.sender != twin.sender:
                repeated = twin.id
        if repeated:
            repeats.append((repeated, fact))
        else:
            found[fact.id] = ToolCall(fact, fact.tool, [fact])
            by_call_id[fact.tool.call_id, fact.tool.name] = fact
    for repeated, fact in repeats:
        if repeated in found:
            found[repeated].facts.append(fact)
    return list(found.values())


def exchanges_in(facts: list[Fact], tools: list[ToolCall], tree: Tree) -> dict[int, list[Fact]]:
    """The HTTP requests of each tool span and model span, oldest first."""
    spans = [fact for fact in facts if fact.kind is Kind.HTTP]
    if not spans:
        return {}
    models: defaultdict[int, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.kind is Kind.MODEL:
            models[tree.place_of(fact).tool].append(fact)
    # A request that carries the call to the tool's own server is not one that the tool made.
    transport: set[int] = set()
    for call in tools:
        for repeat in call.facts[1:]:
            transport.update(span.id for span in tree.ancestors(repeat))

    found: defaultdict[int, list[Fact]] = defaultdict(list)
    for span in sorted(spans, key=in_order):
        place = tree.place_of(span)
        parent = tree.facts.get(span.parent)
        is_lower_layer = parent and parent.kind is Kind.HTTP  # of one client
        if span.id in transport or is_lower_layer:
            continue
        if place.request:
            found[place.request].append(span)
            continue
        # Not every library makes its model span the parent of the request that it sends.
        is_to_model = any(model.start <= span.start and span.end <= model.end for model in models[place.tool])
        if place.tool and not is_to_model:
            found[place.tool].append(span)
    return dict(found)


def _as_run(name: str, run_names: set[str]) -> str:
    """The model may know a tool with the name of its plugin in front."""
    bare = name.partition("-")[2]
    return bare if name not in run_names and bare in run_names else name


def _fullest_prompt(call: Call) -> Prompt | None:
    """Of the spans that recorded it: one that names the tools, else one that at least shows results."""
    fullest = None
    for fact in call.attempts[-1].facts:
        prompt = fact.prompt
        if not prompt:
            continue
        if prompt.tool_names:
            return prompt
        if prompt.result_count or not fullest:
            fullest = prompt
    return fullest


def _ran_before(tool: ToolCall, call: Call) -> bool:
    return tool.lead.start < call.start and tool.lead.end <= call.start + SLACK


def _name_results(calls: list[Call], tools: list[ToolCall], *, has_handoffs: bool) -> None:
    """By the prompt; where that does not name them, by what was asked for and what ran before."""
    ending = sorted(tools, key=attrgetter("lead.end", "lead.id"), reverse=True)
    run_names = {call.tool.name for call in tools}
    so_far: dict[str, None] = {}  # an ordered set of the tools that were asked for or ran
    for call in calls:
        while ending and _ran_before(ending[-1], call):
            so_far[ending.pop().tool.name] = None
        prompt = _fullest_prompt(call)
        names = prompt.tool_names if prompt else ()
        if not names and (not prompt or prompt.result_count):
            names = tuple(so_far)[:_MAX_TOOL_NAMES]
        if has_handoffs:
            names = tuple(name for name in names if name in run_names or not name.startswith(_HANDOFF))
        if names:
            call.tool_names = tuple(dict.fromkeys(_as_run(name, run_names) for name in names))
        if call.asked and prompt and len(so_far) < _MAX_TOOL_NAMES:
            so_far.update(dict.fromkeys(call.asked))


def _asks_for_tool(call: Call, *, is_last: bool) -> bool:
    if call.last.failure:
        return False
    finish_reason = call.attempts[-1].billed().finish_reason
    if call.asked is None:
        if call.led_to_tool and not call.output:
            return True
        return finish_reason is FinishReason.TOOL_USE and not is_last
    # The provider ran the tool itself, or its SDK did, and went on to answer.
    has_answered = is_last and call.output and finish_reason is FinishReason.STOP and not call.led_to_tool
    return not has_answered


def _may_follow(tool: ToolCall, call: Call) -> bool:
    attempt = call.attempts[-1]
    if tool.lead.start < attempt.start:
        return False
    # If the reply has text, a tool that ended before it has run inside the request.
    return not call.output or tool.lead.end >= attempt.end - SLACK


def _set_purposes(calls: list[Call], tools: list[ToolCall]) -> None:
    coming = tools[::-1]
    for call, following in zip(calls, [*calls[1:], None], strict=True):
        while coming and not _may_follow(coming[-1], call):
            coming.pop()
        if coming:
            call.led_to_tool = following is None or coming[-1].lead.start < following.start
        if call.purpose:
            continue
        if call.nested:
            call.purpose = Purpose.SUB_AGENT
        elif _asks_for_tool(call, is_last=following is None):
            call.purpose = Purpose.TOOL_USE


def follow_tools(calls: list[Call], tools: list[ToolCall], tree: Tree, *, has_handoffs: bool) -> None:
    """Gives calls their purposes and their tools' names. Each sub-agent has a loop of its own."""
    loop_calls: defaultdict[int, list[Call]] = defaultdict(list)
    loop_tools: defaultdict[int, list[ToolCall]] = defaultdict(list)
    for call in calls:
        if not call.internal:
            loop_calls[call.place.tool].append(call)
    for tool in tools:
        place = tree.place_of(tool.lead)
        if not place.internal:
            loop_tools[place.tool].append(tool)
    for loop, its_calls in loop_calls.items():
        _name_results(its_calls, loop_tools[loop], has_handoffs=has_handoffs)
        _set_purposes(its_calls, loop_tools[loop])
