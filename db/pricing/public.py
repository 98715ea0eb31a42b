"""The public price list: the edition that came with genai-prices, and the one that an operator loaded."""

from datetime import date, datetime
from functools import cached_property, lru_cache

from . import spellings
from .bills import Bill, names_to_try
from .editions import Edition
from .listed_models import ListedModel
from .rates import Rates

# The list carries no date. This is the day of the last entry in genai-prices 0.4.2.
BUNDLED_DAY = date(2026, 12, 21)
_LONGEST_ADDRESS = 256


class PriceList:
    """The newer edition goes first. The older one is asked for the models that the newer lacks."""

    def __init__(self, refreshed: Edition | None = None) -> None:
        self._refreshed = refreshed
        self._model = lru_cache(maxsize=4096)(self._find_model)
        self._other_provider = lru_cache(maxsize=1024)(self._find_other_provider)

    @cached_property
    def editions(self) -> list[Edition]:
        """Newest first."""
        bundled = Edition(None, BUNDLED_DAY)
        refreshed = self._refreshed
        if refreshed is None:
            return [bundled]
        if refreshed.day < bundled.day or refreshed.is_earlier_state_of(bundled):
            return [bundled, refreshed]
        return [refreshed, bundled]

    def other_provider_at(self, address: str, sent_provider: str) -> str | None:
        """The provider that answers at a host or URL, unless it is the one that the sender names."""
        return self._other_provider(address[:_LONGEST_ADDRESS], sent_provider)

    def rates(self, bill: Bill, at: datetime) -> Rates | None:
        """None if the list lacks the model, or prices it only by other units than tokens."""
        model = self._model(bill.served_by, bill.provider, bill.snapshot, bill.model)
        if model is None:
            return None
        return model.rates(at, bill.usage.input_tokens, bill.service_tier)

    def _find_other_provider(self, address: str, sent_provider: str) -> str | None:
        url = spellings.url_of(address)
        for edition in self.editions:
            provider = edition.provider_at(url)
            if provider == spellings.provider_id(sent_provider):
                return None
            if provider:
                return provider
        return None

    def _find_model(
        self, served_by: str | None, provider: str | None, snapshot: str | None, model: str | None
    ) -> ListedModel | None:
        for provider_name, model_name in names_to_try(served_by, provider, snapshot, model):
            for edition in self.editions:
                if found := edition.find(provider_name, model_name):
                    return found
        return None
