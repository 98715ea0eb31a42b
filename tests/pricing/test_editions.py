"""A price list that an operator loads, beside the bundled one."""

import json
from datetime import timedelta
from decimal import Decimal
from importlib.metadata import version

import pytest
from genai_prices.data import providers

from roundlog.db.errors import InputError
from roundlog.db.pricing import Edition, PriceList
from roundlog.db.pricing.public import BUNDLED_DAY
from tests.pricing.prices import BUNDLED, price

NEWER_LIST = {
    "units": {},
    "providers": [
        {
            "id": "newcomer",
            "name": "Newcomer",
            "api_pattern": "",
            "models": [
                {
                    "id": "n-1",
                    "match": {"equals": "n-1"},
                    "prices": [
                        {"prices": {"input_mtok": 0.1, "output_mtok": 0.3, "future_unit": 1}},
                        {
                            "constraint": {"start_date": "2026-06-01"},
                            "prices": {"input_mtok": {"base": 1, "tiers": [{"start": 999, "price": 2}]}},
                        },
                    ],
                }
            ],
        }
    ],
}


def loaded(document, day=BUNDLED_DAY):
    return PriceList(Edition(json.dumps(document).encode(), day))


def listing(model_ids, provider="openai"):
    models = [{"id": id, "match": {"equals": id}, "prices": {"input_mtok": 7}} for id in model_ids]
    return {"id": provider, "name": provider, "api_pattern": "", "models": models}


def test_a_loaded_list_has_dates_and_thresholds():
    newer = loaded(NEWER_LIST)
    assert newer.editions[0].check() == 1
    assert price("newcomer", "n-1", public=newer).usd == Decimal("0.00013")
    assert price("newcomer", "n-1", "2026-06-01T00:00Z", public=newer).usd == Decimal("0.002")
    assert BUNDLED.editions[0].check() == sum(len(provider.models) for provider in providers)


@pytest.mark.parametrize(("days_after", "cost"), [(-1, "0.0035"), (0, "0.007"), (30, "0.007")])
def test_the_newer_list_wins_and_the_older_fills_its_gaps(days_after, cost):
    public = loaded([listing(["gpt-4o", "house-1"])], BUNDLED_DAY + timedelta(days_after))
    assert price("openai", "gpt-4o", public=public).usd == Decimal(cost)
    assert price("openai", "house-1", public=public).usd == Decimal("0.007")
    assert price("openai", "gpt-4o-mini", public=public).usd == Decimal("0.00021")


def test_an_old_copy_is_old_whenever_it_is_loaded():
    copy = [listing([model.id for model in provider.models], provider.id) for provider in providers[1:]]
    assert price("openai", "gpt-4o", public=loaded(copy)).usd == Decimal("0.0035")
    assert price("openai", "gpt-4o", public=loaded([*copy, listing(["new"], "new")])).usd == Decimal("0.007")


def test_the_bundled_day_is_that_of_the_pinned_version():
    assert (version("genai-prices"), str(BUNDLED_DAY)) == ("0.4.2", "2026-12-21")


@pytest.mark.parametrize(
    "data",
    [
        *["", "<html>", "{}", "[]", "[1]", "null", '[{"id": "a"}]'],
        json.dumps(NEWER_LIST).replace("0.3", "-0.3"),
        json.dumps(NEWER_LIST).replace('{"equals": "n-1"}', '{"regex": "("}'),
        json.dumps(NEWER_LIST).replace('{"equals": "n-1"}', '"n-1"'),
        json.dumps(NEWER_LIST).replace('{"equals": "n-1"}', "{}"),
    ],
    ids=range(11),
)
def test_a_bad_list_is_refused(data):
    with pytest.raises(InputError):
        Edition(data.encode(), BUNDLED_DAY).check()
