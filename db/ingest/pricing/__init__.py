"""What an attempt cost: by the account's own prices, or else by the public list."""

from roundlog.db.ingest.pricing.own import OwnPrice, parse_prices
from roundlog.db.ingest.pricing.pricer import Pricer
from roundlog.db.ingest.pricing.public import PRICE_LIST_URL, PriceList

__all__ = ["PRICE_LIST_URL", "OwnPrice", "PriceList", "Pricer", "parse_prices"]
