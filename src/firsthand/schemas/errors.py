"""Validation errors in words that users can act on."""

from pydantic import ValidationError

from firsthand.errors import FirsthandError

__all__ = ["FirsthandError", "explain"]


def explain(error: ValidationError) -> str:
    """A validation error in one line, without the values, which may be long or secret.

    Args:
        error: What pydantic raised. Its first three problems are named.
    """
    problems = [
        ": ".join(filter(None, [".".join(map(str, p["loc"])), p["msg"]]))
        for p in error.errors(include_input=False)[:3]
    ]
    return "; ".join(problems).replace("Value error, ", "")
