"""The provider `openai`: OpenAI, and any server that speaks its Chat Completions."""

from firsthand.extend import Capabilities, Client, Model, Provider, listed_price
from firsthand.workspace import Workspace


class OpenAIProvider(Provider):
    default_models = ("gpt-6.2-sol", "gpt-6.2-sol")
    key_variable = "OPENAI_API_KEY"

    def capabilities(self, model: Model) -> Capabilities:
        settings = model.settings
        return Capabilities(sees=settings.media, hears=settings.audio, batch_service=True)

    def price(
        self, model: Model, input_tokens: int, output_tokens: int, cached_tokens: int
    ) -> float | None:
        return listed_price("openai", model, input_tokens, output_tokens, cached_tokens)

    def connect(self, model: Model, workspace: Workspace) -> Client:
        from firsthand.providers.openai.batches import OpenAIBatches

        return OpenAIBatches(model, workspace)


PROVIDER = OpenAIProvider()
