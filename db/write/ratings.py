"""Links each rating to the call and the round that it is about, in whichever order they arrive."""

from collections.abc import Collection, Iterable
from typing import Any

from ..models import Call, Feedback, Round
from ..models.tables import CALLS
from .changes import Changes, ChangeSet
from .locks import Key, NeedsAccountError, guards_of


def _meanings(kind: str, id: str | None) -> list[str]:
    """A rating may name a record by its GraphQL id, unless a record has that very id."""
    if id is None:
        return []
    own_id = id.removeprefix(f"{kind}:")
    if own_id in ("", id):
        return [id]
    return [id, own_id]


def _meant(changes: Changes[Any], id: str | None) -> str | None:
    meanings = _meanings(changes.table.model.kind, id)
    if not meanings:
        return None
    if changes.get(meanings[0]):
        return meanings[0]
    return meanings[-1]


async def keys_to_lock(
    changes: ChangeSet, ratings: Collection[Feedback], arriving: Collection[str]
) -> list[Key]:
    """The ratings' own, and those of what they rate. `arriving` has the ids of this transaction's calls."""
    keys = []
    call_ids = set()
    for rating in ratings:
        keys.append((Feedback.kind, rating.id))
        keys += [(Round.kind, id) for id in _meanings(Round.kind, rating.round_id)]
        call_ids.update(_meanings(Call.kind, rating.call_id))
    if changes.locks.has_account:
        return keys
    calls = await CALLS.lookup(changes.db, changes.account_id, call_ids.difference(arriving))
    known = {*arriving, *(call.id for call in calls)}
    for rating in ratings:
        if rating.call_id and known.isdisjoint(_meanings(Call.kind, rating.call_id)):
            raise NeedsAccountError  # the call may be on its way, and neither writer would see the other
    for call in calls:
        keys += guards_of(call)
    return keys


def _all_meanings(kind: str, ids: Iterable[str | None]) -> set[str]:
    meanings = set()
    for id in ids:
        meanings.update(_meanings(kind, id))
    return meanings


async def _link(changes: ChangeSet) -> None:
    ratings = changes.feedbacks.rows()
    await changes.calls.fetch(_all_meanings(Call.kind, (rating.call_id for rating in ratings)))
    await changes.rounds.fetch(_all_meanings(Round.kind, (rating.round_id for rating in ratings)))
    for rating in ratings:
        rating.rated_call_id = _meant(changes.calls, rating.call_id)
        rating.rated_round_id = _meant(changes.rounds, rating.round_id)
        call = changes.calls.get(rating.rated_call_id)
        if call and not rating.rated_round_id:
            rating.rated_round_id = call.round_id


async def follow_calls(changes: ChangeSet) -> None:
    """Links ratings to what their sender named, so that erasure can reach them."""
    await changes.feedbacks.take_in("rated_call_id", _all_meanings(Call.kind, changes.calls.wanted))
    await _link(changes)


async def follow_rounds(changes: ChangeSet) -> None:
    """Once the rounds are worked out: a rating that names only a round is about that round's answer."""
    changed_ids = []
    for before, after in changes.rounds.pairs():
        round = after or before
        if round:
            changed_ids.append(round.id)
    await changes.feedbacks.take_in("rated_round_id", _all_meanings(Round.kind, changed_ids))
    await _link(changes)
    ratings = changes.feedbacks.rows()
    await changes.rounds.fetch(rating.rated_round_id for rating in ratings if rating.rated_round_id)
    for rating in ratings:
        round = changes.rounds.get(rating.rated_round_id)
        if round and not rating.rated_call_id:
            rating.rated_call_id = round.answer_call_id
    await _copy_from_calls(changes, ratings)


async def _copy_from_calls(changes: ChangeSet, ratings: Collection[Feedback]) -> None:
    await changes.calls.fetch(rating.rated_call_id for rating in ratings if rating.rated_call_id)
    for rating in ratings:
        call = changes.calls.get(rating.rated_call_id)
        if call is None or call.internal:
            call = CALLS.row()  # an empty one
        rating.model = call.model
        rating.models = call.models
        rating.tool_names = call.tool_names
