"""The cache of model replies, which is also the account of what was spent."""

import json
import secrets
from collections.abc import Iterable, Sequence
from typing import Literal

from firsthand.schemas import Record
from firsthand.workspace.database import Database

# A failure that was billed has a key that no request has. It counts in tokens and cost alone.
_FAILED = "failed:"
# Earlier versions stored the negative counts of a faulty server, and their negative cost.
_TOTALS = (
    f"total(key NOT GLOB '{_FAILED}*'), total(max(input_tokens, 0)), "
    "total(max(output_tokens, 0)), total(max(cost, 0)), total(cost IS NULL)"
)
# Rows are only appended, and the latest of a key is the one in use. A row with no model is not a
# call: with no body it sets the key's reply aside, and with one it takes that reply back.
_CALLS = "FROM replies WHERE model != ''"
# Failures of Gemini's service or account, which earlier versions stored as refusals.
_NOT_REFUSALS = {
    f"blocked: {reason}"
    for reason in (
        *("OTHER", "MALFORMED_RESPONSE", "PUP_LIMITED_DISABLED", "FINISH_REASON_UNSPECIFIED"),
        *("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"),
        *("MISSING_THOUGHT_SIGNATURE", "IMAGE_OTHER", "NO_IMAGE"),
    )
}


class Reply(Record):
    """What a model sent back, usable or not. `limit` is the output cap that it ran under.

    `input_tokens` is the whole prompt. Of those, `cached_tokens` were read from the service's
    cache, `cache_write_tokens` were written to it, and `audio_tokens` were sound. `output_tokens`
    includes thinking.
    """

    text: str
    finish: Literal["complete", "truncated", "refused"] = "complete"
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    limit: int = 0
    cache_write_tokens: int = 0
    audio_tokens: int = 0


class Spending(Record):
    """`cost` is in US dollars, and leaves out the `unpriced` calls."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0


class ReplyStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> Reply | None:
        body = self._db.value("SELECT body FROM replies WHERE key = ? ORDER BY rowid DESC", key)
        return Reply.model_validate_json(body) if body else None

    def usable(self, key: str, limit: int) -> Reply | None:
        """A reply that was cut off does not serve a request that allows more tokens."""
        known = self.get(key)
        if known and known.finish == "refused" and known.text in _NOT_REFUSALS:
            return None
        return None if known and known.finish == "truncated" and known.limit < limit else known

    def paid_for(self, key: str) -> list[tuple[Reply, float | None]]:
        """Every reply that a request has had, with its cost, oldest first."""
        rows = self._db.run(f"SELECT body, max(cost, 0.0) {_CALLS} AND key = ? ORDER BY rowid", key)
        return [(Reply.model_validate_json(body), cost) for body, cost in rows]

    def put(self, key: str, model: str, reply: Reply, cost: float | None) -> None:
        # Older versions refuse a field that they do not know, and may share the workspace.
        unset = {
            name for name in ("cache_write_tokens", "audio_tokens") if not getattr(reply, name)
        }
        self._db.run(
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)",
            *(key, model, reply.input_tokens, reply.output_tokens, cost),
            reply.model_dump_json(exclude=unset),
        )

    def put_failure(self, model: str, used: Reply, cost: float) -> None:
        """Enter in the account what a call that brought no reply was billed."""
        self.put(_FAILED + secrets.token_hex(12), model, used, cost)

    def set_aside(self, model: str, *, everything: bool = False) -> int:
        """Have a model's empty and broken replies asked again, and return how many there are.

        They stay in the store and in the account. Orders for videos are never set aside.

        Args:
            model: Its `provider:model` name.
            everything: Set aside its good replies too.
        """
        count = 0
        with self._db.transaction():
            for key in self._keys_of(model):
                reply = self.get(key)
                if reply and reply.limit and (everything or _looks_broken(reply)):
                    self._put_in_use(key, "")
                    count += 1
        return count

    def take_back(self, model: str) -> int:
        """Undo `set_aside` where no newer reply has come, and return for how many replies."""
        paid = f"SELECT body {_CALLS} AND key = ? ORDER BY rowid DESC"
        with self._db.transaction():
            aside = [key for key in self._keys_of(model) if not self.get(key)]
            for key in aside:
                self._put_in_use(key, self._db.value(paid, key))
        return len(aside)

    def times_set_aside(self, key: str) -> int:
        return int(self._db.value("SELECT count(*) FROM replies WHERE key = ? AND body = ''", key))

    def _keys_of(self, model: str) -> list[str]:
        rows = self._db.run("SELECT DISTINCT key FROM replies WHERE model = ?", model)
        return [key for (key,) in rows]

    def _put_in_use(self, key: str, body: str) -> None:
        self._db.run("INSERT INTO replies VALUES (?, '', 0, 0, 0, ?)", key, body)

    def mark(self) -> int:
        """A number for the latest reply. `spending(since=...)` then counts only later ones."""
        return self._db.value("SELECT max(rowid) FROM replies") or 0

    def spending(self, since: int = 0) -> Spending:
        row = self._db.run(f"SELECT {_TOTALS} {_CALLS} AND rowid > ?", since).fetchone()
        return _spending(row)

    def spending_on(self, keys: Iterable[str], until: int) -> Spending:
        """What these requests had cost by the time of a `mark`."""
        among = "key IN (SELECT value FROM json_each(?))"
        sql = f"SELECT {_TOTALS} {_CALLS} AND rowid <= ? AND {among}"
        return _spending(self._db.run(sql, until, json.dumps(list(keys))).fetchone())

    def spending_by_model(self) -> dict[str, Spending]:
        """What each model has cost, the most expensive first."""
        sql = f"SELECT model, {_TOTALS} {_CALLS} GROUP BY 1 ORDER BY total(cost) DESC, model"
        return {model: _spending(row) for model, *row in self._db.run(sql)}


def _looks_broken(reply: Reply) -> bool:
    """Whether it claims to be complete, but is empty or is JSON that breaks off."""
    text = reply.text.strip()
    if reply.finish != "complete" or not text.startswith("{"):
        return reply.finish == "complete" and not text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return True
    return False


def _spending(totals: Sequence[float]) -> Spending:
    return Spending.model_validate(dict(zip(Spending.model_fields, totals, strict=True)))
