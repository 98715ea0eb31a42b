"""Prices one request, without a database."""

from datetime import datetime

from roundlog.db import pricing
from roundlog.db.pricing import Bill, PriceList, Pricer, parse_prices

BUNDLED = PriceList()
DAY = "2026-01-10T12:00Z"


def price(provider, model, at=DAY, tokens=(1000, 100, 0, 0), own="", public=BUNDLED, parts=None, **more):
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    pricer = Pricer(parse_prices(own), public)
    bill = Bill(provider, model, pricing.Usage(*tokens, **parts or {}), **more)
    return pricer.price(pricer.settle(bill, at), at)
