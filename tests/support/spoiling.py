"""Makes a loopback service send ill-formed replies, down to bytes that are not JSON."""

import json

from support.service import Outcome

MARK = "SPOIL"
_HOLE = "\x01hole\x01"
# Each takes the place of one value in a body, as it stands here.
_VALUES = (
    *(b"null", b"true", b"0", b"-2000", b"1.5", b"1e20", b"1e999", b"NaN", b"9" * 30, b"9" * 5000),
    *(b'""', b'"12"', b'"many"', b"[]", b"{}", b"[null]", b"[[1]]", b'["a"]', b'{"a":1}'),
    *(b'"\\ud83d"', b'"\xed\xa0\xbd"', b'"\xff"', b'"a\\u0000b"', b'"\0"', b"", b"[" * 200_000),
    *(b"[" * depth + b"]" * depth for depth in (300, 960, 200_000)),
    b'"%s"' % (b"long " * 300_000),
)
# Each takes the place of one value in the JSON that a model wrote.
_WRITTEN = (
    *('"a \\ud83d b"', '"a \ud83d b"', '"a \\u0000 b"', '"a \0 b"', '"\\u001b[2J \\uffff"', "NaN"),
    *("9" * 5000, "9" * 30, "[" * 5000 + "]" * 5000, "null", '""', '"%s"' % ("long " * 20_000)),
)


def _places(node):
    parts = node.items() if isinstance(node, dict) else enumerate(node)
    for name, part in parts:
        yield node, name
        if isinstance(part, dict | list):
            yield from _places(part)


def _holed(text, rng):
    """The JSON with one of its values, or all of it, taken out."""
    whole = [json.loads(text)]
    holder, name = rng.choice(list(_places(whole)))
    holder[name] = _HOLE
    return json.dumps(whole[0]).split(json.dumps(_HOLE))


def spoiled_body(body, rng):
    return rng.choice(_VALUES).join(part.encode() for part in _holed(body, rng))


def spoiled_record(record, rng):
    return rng.choice(_WRITTEN).join(_holed(json.dumps(record), rng))


def spoiled_lines(body, rng):
    """A body, a stream of events or a file of results, with each marked reply spoiled."""
    lines = body.split(b"\n")
    marked = [n for n, line in enumerate(lines) if MARK.encode() in line]
    if marked and body.startswith(b"event:"):
        number = rng.choice([n for n, line in enumerate(lines) if line.startswith(b"data: ")])
        lines[number] = b"data: " + spoiled_body(lines[number][6:], rng)
    else:
        for number in marked:
            lines[number] = spoiled_body(lines[number], rng)
    return b"\n".join(lines)


def spoil_marked(service, rng):
    """Calls whose text holds `MARK` get a reply or an error that is spoiled on its way."""

    class Spoiling(service.RequestHandlerClass):
        def send(self, status, body, headers=None):
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            super().send(status, spoiled_lines(data, rng), headers)

    def outcome(call):
        if MARK not in call.text:
            return Outcome('{"echo": "well"}')
        if rng.random() < 0.2:
            status = rng.choice([400, 500])
            return Outcome(status=status, error={"code": status, "message": MARK, "details": []})
        return Outcome(json.dumps({"echo": MARK}))

    service.RequestHandlerClass, service.default = Spoiling, outcome
