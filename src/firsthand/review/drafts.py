"""Look behind a draft, have it written again with a note, or rescue one that was dropped."""

from firsthand.construct.call_history import CallHistory, ModelCall, prompts_of, prompts_of_drop

__all__ = ["CallHistory", "ModelCall", "prompts_of", "prompts_of_drop"]
