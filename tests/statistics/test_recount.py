"""Whatever arrives, and whatever rollups exist, each statistic equals a recount of its list."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from math import ceil
from random import Random
from zoneinfo import ZoneInfo

import pytest

from roundlog.db.write.rollups import layouts
from tests.recount import USAGE, build_rollups, exact
from tests.samples import all_nodes, when
from tests.statistics import world
from tests.statistics.world import STATISTICS

ZONES = ["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns", "Pacific/Kiritimati"]
PERCENTILES = {"durationP50Ms": 50, "durationP95Ms": 95}
PRICE = '[[price]]\nprovider = "own-a"\nmodel = "mine-1"\nfrom = 2020-01-01\ninput = 3\noutput = 7\n'
MENUS = {
    "MODELS": [("usageStats", "model")],
    "PROVIDERS": [("usageStats", "provider")],
    "TOOL_NAMES": [("toolStats", "toolName")],
    "TOOLKITS": [("toolStats", "toolkit")],
    "FEEDBACK_REASONS": [("feedbackStats", "reason")],
    "ASSIGNEES": [("feedbackStats", "assignee")],
    "JOB_OWNERS": [("jobStats", "owner")],
    "JOB_NAMES": [("jobStats", "name")],
    "VIOLATION_REASONS": [("violationStats", "reasons")],
    "POLICY_VERSIONS": [("violationStats", "policyVersion")],
    "WIDGETS": [("roundStats", "widgetId")],
    "AGENTS": [("usageStats", "agent")],
    "LABEL_VALUES": [("roundStats", "labels"), ("jobStats", "labels")],
    "LABEL_NAMES": [("roundStats", "labels"), ("jobStats", "labels")],
}


class Check:
    """Random questions about what the account holds now."""

    def __init__(self, account, random, first_day):
        self.account = account
        self.random = random
        self.first_day = first_day
        self.rows = {name: world.read_rows(account, statistic) for name, statistic in STATISTICS.items()}

    def bounds(self, zone):
        """On midnights, on quarter hours, or anywhere."""
        midnight = world.interval_start(self.first_day, "DAY", zone)
        seconds = self.random.choice([86400, 86400, 900, 0.001])
        steps = self.random.sample(range(round(-86400 / seconds), round(4 * 86400 / seconds)), 2)
        if self.random.random() < 0.4:
            return midnight - timedelta(days=1), midnight + timedelta(days=4)
        return sorted(midnight + timedelta(seconds=round(step * seconds, 3)) for step in steps)

    def matching(self, name, filter):
        """Checks the list's count on the way."""
        statistic = STATISTICS[name]
        variable = (statistic.filter_type, filter)
        nodes = all_nodes(self.account, statistic.list, "id", ", filter: $filter", filter=variable)
        counting = f"{statistic.list}(filter: $filter, first: 0) {{ totalCount }}"
        query = f"query($filter: {statistic.filter_type}) {{ {counting} }}"
        assert self.account.query(query, filter=filter)[statistic.list]["totalCount"] == len(nodes), filter
        return world.counted([self.rows[name][node["id"]] for node in nodes], filter)

    def question(self, name):
        statistic, pick = STATISTICS[name], self.random.choice
        zone = ZoneInfo(pick(ZONES))
        fields = self.random.sample(sorted(statistic.filters), pick([0, 1, 1, 2]))
        filter = {field: pick(statistic.filters[field]) for field in fields}
        if self.random.random() < 0.2:
            filter["period"] = world.period(*self.bounds(zone))
        return {
            "period": world.period(*self.bounds(zone)),
            "interval": pick([None, None, "HOUR", "DAY", "DAY", "WEEK", "MONTH"]),
            "timeZone": str(zone),
            "groupBy": pick([None, *statistic.groups]),
            "filter": filter,
            "label": pick(["release", "topic", "topic", "ticket", "unknown"]),
            "top": pick([None, None, 2]),
        }

    def ask(self, name, question, fields):
        statistic = STATISTICS[name]
        label = f'label: "{question["label"]}"' if "LABEL" in statistic.groups else ""
        query = f"""query($period: Period!, $interval: Interval, $timeZone: String, $top: Int,
            $filter: {statistic.filter_type}) {{
            {name}(period: $period, interval: $interval, timeZone: $timeZone, filter: $filter, top: $top,
                groupBy: {question["groupBy"] or "null"} {label}) {{ start key {fields} }} }}"""
        return self.account.query(query, **question)[name]

    def statistic(self, name):
        statistic, question = STATISTICS[name], self.question(name)
        if question["label"] == "ticket" and question["interval"] == "HOUR":
            question["top"] = 3  # or the answer would be very long
        start, end = map(when, question["period"].values())
        interval, zone, group = question["interval"], ZoneInfo(question["timeZone"]), question["groupBy"]
        rows = world.within(self.matching(name, question["filter"]), start, end)
        groups = world.by_key(rows, statistic.groups.get(group), question["label"])
        if not group:
            keys = [None]
        elif not question["top"]:
            keys = sorted(groups, key=lambda key: (key is None, key))
        elif group in ("CONVERSATION", "VISITOR"):
            keys = world.ranked({key: rows for key, rows in groups.items() if key}, question["top"])
        else:
            keys = world.ranked(groups, question["top"])

        timed = PERCENTILES if "durationMs" in statistic.fields and self.random.random() < 0.7 else {}
        fields = " ".join(USAGE if field == "usage" else field for field in [*statistic.recount([]), *timed])
        found = self.ask(name, question, fields)
        if name == "usageStats":  # a key may have only internal stages, which no list shows
            found = [row for row in found if row["key"] in keys or row["attemptCount"]]

        starts = world.interval_starts(start, end, interval, zone) if interval else [start]
        places = [(when(row.pop("start")), row.pop("key")) for row in found]
        assert places == [(start, key) for start in starts for key in keys], question
        ends = dict(zip(starts, [*starts[1:], end], strict=True))
        for (start, key), row in zip(places, found, strict=True):
            behind = world.within(groups[key], start, ends[start])
            durations = sorted(part["durationMs"] for part in behind if part.get("durationMs") is not None)
            for field, percent in timed.items():
                true = durations[ceil(len(durations) * percent / 100) - 1] if durations else None
                assert row.pop(field) == (true and pytest.approx(true, rel=0.05)), question
            if "usage" in row:
                row["usage"] = exact(row["usage"])
            assert row == statistic.recount(behind), question

    def menu(self, menu):
        start, end = self.bounds(UTC)
        counts = Counter()
        for name, field in MENUS[menu]:
            rows = self.rows[name].values()
            for row in world.within(rows if menu == "AGENTS" else world.counted(rows, {}), start, end):
                counts.update(
                    list(row[field]) if menu == "LABEL_NAMES" else world.keys_of(row, field, "topic")
                )
        del counts[None]
        query = (
            f'query($p: Period) {{ filterValues(of: {menu}, label: "topic", period: $p) {{ value count }} }}'
        )
        found = self.account.query(query, "member", p=world.period(start, end))["filterValues"]
        expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        assert [(row["value"], row["count"]) for row in found] == expected, menu

    def everything(self, times):
        for name in STATISTICS:
            for _ in range(times):
                self.statistic(name)
        for menu in MENUS:
            self.menu(menu)


def run(account, *arguments):
    done = account.cli(*arguments)
    assert done.returncode == 0, done.stderr


def hours_ago(hours):
    return datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=hours)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "first_day", "share"),
    [
        (0, datetime(2026, 3, 28, tzinfo=UTC), 100),  # Europe's clocks change
        (1, datetime(2026, 10, 24, tzinfo=UTC), 1),
        (2, hours_ago(50), 100),  # with rollups of hours
    ],
    ids=["spring", "autumn", "recent"],
)
def test_every_statistic_equals_a_recount(account, monkeypatch, seed, first_day, share):
    # So that these few rows get the rollups of many.
    monkeypatch.setattr(layouts, "OF_A_DAY", layouts.Allowance(share, share))
    monkeypatch.setattr(layouts, "OF_AN_HOUR", layouts.Allowance(share, share))
    monkeypatch.setattr(layouts, "_WORTH_AN_INDEX", 4)
    random = Random(seed)
    records = world.records(seed, first_day, rounds=120)
    spans = world.spans(seed, first_day, rounds=25)
    random.shuffle(spans)

    def send(part):
        account.send(*random.sample(records, len(records) // 2))
        world.send_spans(account, spans[part::2])

    def finish():
        account.send(*records)
        ids = [f"feedback:{number}" for number in range(0, 120, 3)]
        change = '{state: RESOLVED, assignee: "Mara"}'
        account.query(
            f"mutation($ids: [ID!]!) {{ feedbackBulkTriage(ids: $ids, input: {change}) {{ __typename }} }}",
            ids=ids,
        )

    def correct():
        account.set_prices(PRICE)
        run(account, "prices", "reprice", "--from", "2020-01-01", "--yes")
        run(account, "erase", "--visitor", "visitor-2")
        doomed = next(record for record in records if record["type"] == "call" and record["roundId"])
        run(account, "delete", "--record", f"round:{doomed['roundId']}", "--yes")

    send(0)
    for change in (lambda: send(1), finish, correct):
        build_rollups(account, ZONES[1:3])
        change()
        Check(account, random, first_day).everything(times=3)
    build_rollups(account, ZONES[1:3])
    Check(account, random, first_day).everything(times=20)
