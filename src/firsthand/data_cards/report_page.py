"""The report's file: templates filled in, under a policy that lets nothing else run or load."""

import base64
import hashlib
import json
import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from firsthand.data_cards import bar_charts
from firsthand.data_cards.release_summary import counted
from firsthand.data_cards.report_links import address
from firsthand.data_cards.report_tables import spoken
from firsthand.schemas import FirsthandError
from firsthand.verify.next_command import command_on

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def write_page(out: Path, **values: object) -> None:
    """Whole or not at all. It is streamed, so only one clip is in memory at a time."""
    loader = PackageLoader(__package__)
    jinja = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(data=_data, base64=_base64, n="{:,}".format, plural=counted, spoken=spoken)
    jinja.globals.update(address=address, command_on=command_on)
    style = "\n".join(loader.get_source(jinja, name)[0] for name in ("style.css", "report.css"))
    script = "\n".join(loader.get_source(jinja, name)[0] for name in ("item_view.js", "browser.js"))
    policy = (
        f"default-src 'none'; script-src {_hashed(script)}; style-src {_hashed(style)}; "
        "media-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    pieces = jinja.get_template("report.html.jinja").generate(
        values, charts=bar_charts, policy=Markup(policy), style=Markup(style), script=Markup(script)
    )
    partial = out.with_name(f".report-{os.getpid()}.partial")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
                file.writelines(pieces)
            partial.replace(out)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FirsthandError(
            f"{out}: cannot be written ({error.strerror}). "
            "Check the path, its permissions and the free space."
        ) from error


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _data(value: object) -> Markup:
    """JSON for a script element. Without a `<`, no text in it can end the element."""
    return Markup(_json(value).replace("<", "\\u003c"))


def _base64(path: Path) -> Markup:
    return Markup(base64.b64encode(path.read_bytes()).decode())
