"""The rates that are kept for short calls give exactly what `genai-prices` gives."""

import random

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from firsthand.models import Model
from firsthand.models.hosted import listed_price
from firsthand.workspace import ModelSettings


@pytest.mark.parametrize("vendor", ["openai", "google", "anthropic"])
def test_every_listed_model_costs_what_the_list_says(vendor):
    rng, compared = random.Random(vendor), 0
    for listed in next(one for one in providers if one.id == vendor).models:
        model = Model(f"{vendor}:{listed.id}", ModelSettings())
        for most in (7000, 300_000):
            plain, output, read, written = (rng.randrange(most) for _ in range(4))
            prompt = plain + read + written
            cache = {"cache_read_tokens": read, "cache_write_tokens": written}
            usage = Usage(input_tokens=prompt, output_tokens=output, **cache)
            if (ours := listed_price(vendor, model, prompt, output, read, written)) is not None:
                assert ours == float(calc_price(usage, listed.id, provider_id=vendor).total_price)
                compared += 1
    assert compared > 10
