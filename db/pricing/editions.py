"""One edition of the list of genai-prices. That library takes a while to import, so it waits until needed."""

import re
from datetime import date
from functools import cached_property

lazy from genai_prices.data import providers as bundled_providers
lazy from genai_prices.types import Provider

from ..errors import InputError
from . import spellings
from .list_files import check_provider, read_providers
from .listed_models import ListedModel

PRICE_LIST_URL = "https://genai-prices.pydantic.dev/v1/prices"


def load_bundled_list() -> None:
    """Spares the first request the wait."""
    import genai_prices.data  # noqa: F401


class Edition:
    """`data` is a copy of the published file, or None for the list that the library brings."""

    def __init__(self, data: bytes | None, day: date) -> None:
        self._data = data
        self.day = day
        self.is_bundled = data is None

    @cached_property
    def _providers(self) -> dict[str, Provider]:
        providers = bundled_providers if self._data is None else read_providers(self._data)
        return {provider.id.replace("_", "-"): provider for provider in providers}

    @cached_property
    def _bedrock_vendors(self) -> list[str]:
        """Such as `amazon` of `global.amazon.nova-2-lite-v1:0`."""
        vendors = set()
        for provider, model in self._model_ids():
            if provider == "aws":
                vendors.add(model.removeprefix("global.").removeprefix("regional.").partition(".")[0])
        return sorted(vendors)

    def _model_ids(self) -> set[tuple[str, str]]:
        ids = set()
        for name, provider in self._providers.items():
            for model in provider.models:
                ids.add((name, model.id))
        return ids

    def check(self) -> int:
        """The number of models. Raises InputError if the file cannot serve as a price list."""
        count = 0
        for provider in self._providers.values():
            check_provider(provider)
            count += len(provider.models)
        if not count:
            raise InputError("The price list has no models.")
        return count

    def is_earlier_state_of(self, other: Edition) -> bool:
        """Whether this has most of the other's models and no others, as an old saved copy does."""
        own_models, other_models = self._model_ids(), other._model_ids()
        return own_models < other_models and len(own_models) > len(other_models) / 2

    def provider_at(self, url: str) -> str | None:
        for name, provider in self._providers.items():
            if provider.api_pattern and re.match(provider.api_pattern, url):
                return name
        return None

    def find(self, sent_provider: str, sent_model: str) -> ListedModel | None:
        provider, model = spellings.provider_id(sent_provider), spellings.model_name(sent_model)
        prefix, unprefixed = spellings.split_prefix(model) or ("", model)
        if not provider and prefix in self._providers:
            return self.find(prefix, unprefixed)
        if not provider:
            return self._by_name(model)
        if provider == "anthropic" and spellings.BEDROCK_MODEL.match(model):
            provider = "aws"
        if found := self._at(provider, model):
            return found
        if prefix == provider or (provider, prefix) == ("azure", "openai"):
            return self.find(provider, unprefixed)
        # Instrumentation names the client library, and most makers also answer OpenAI's.
        if provider == "openai" and spellings.CLOSED_MODEL.match(unprefixed):
            return self.find("", model)
        names_bedrock_vendor = provider in self._bedrock_vendors and spellings.BEDROCK_VERSION.search(model)
        if provider == "aws" or names_bedrock_vendor:
            return self._at_bedrock_without_vendor(model)
        return None

    def _at(self, provider_name: str, model: str) -> ListedModel | None:
        if provider_name == "openai" and spellings.OPEN_WEIGHTS.search(model):
            return None  # an OpenAI client that talks to some other server
        provider = self._providers.get(provider_name)
        if provider is None:
            return None
        info = provider.find_model(model, all_providers=list(self._providers.values()))
        if info is None:
            return None
        return ListedModel(info, is_resold=not any(info is own for own in provider.models))

    def _at_bedrock_without_vendor(self, model: str) -> ListedModel | None:
        for vendor in self._bedrock_vendors:
            if found := self._at("aws", f"{vendor}.{model}"):
                return found
        return None

    def _by_name(self, model: str) -> ListedModel | None:
        if spellings.BEDROCK_MODEL.match(model):
            return self._at("aws", model)
        is_hosted = model.startswith(("accounts/", "@cf/"))  # at Fireworks or Cloudflare
        if not is_hosted and ("/" in model or spellings.OPEN_WEIGHTS.search(model)):
            return None
        for name, provider in self._providers.items():
            if provider.model_match and provider.model_match.is_match(model):
                return self._at(name, model)
        return None
