"""The caller keeps a `local_only` source from hosted models, whatever a recipe forgets."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from support.batches import BatchService
from support.records import item

import firsthand
from firsthand.models import Caller, Footage, Model, Reel, Request
from firsthand.models.provider import provider_of
from firsthand.prompts import Message, Prompt
from firsthand.schemas import FirsthandError
from firsthand.sources import add
from firsthand.workspace import Reply

PROMPT = Prompt("any", "", (Message("user", "First."), Message("user", "Second.")), 1)
PLUGIN = """
from firsthand.extend import Provider, Reply

class Lab(Provider):
    %s

    async def send(self, request):
        return Reply(text="seen")

PROVIDER = Lab()
"""


@pytest.fixture
def service():
    server = BatchService()
    yield server
    server.stop()


def filmed(workspace, footage):
    """A second of a local_only recording, and one of another."""
    add(workspace, [footage / "a.mp4"], source="homes", local_only=True)
    add(workspace, [footage / "b.mp4"], source="streets")
    found = workspace.footage.all().values()
    return [Footage(one, footage / one.name, 0, 1, 1, 64) for one in found]


def request(workspace, footage=None, about=(), model=None):
    chosen = Model.named(workspace.settings, model or workspace.settings.models.watcher)
    return Request(chosen, PROMPT, None, footage, 0, 100, about)


def send(workspace, asked, batch=None):
    caller = Caller(workspace, batch=batch)
    return caller.run(caller.reply(asked))


@pytest.mark.parametrize("batch", [None, "run"])
@pytest.mark.parametrize("provider", ["openai", "gemini"])
def test_no_frame_sound_or_text_is_sent_uploaded_or_batched(
    hosted, service, footage, provider, batch
):
    workspace = hosted(provider, batch_poll=0.01)
    home, street = filmed(workspace, footage)
    asked = item().model_copy(update={"source": "streets"})
    relabelled = home.recording.model_copy(update={"source": "streets"})
    shown = [
        home,
        replace(home, stills=True, voiced=True, frames=0),
        replace(home, recording=relabelled),
        Reel.of({0: home, 1: street}),
    ]
    drawn_from = [
        None,
        "homes",
        ["streets", "homes"],
        [home.recording],
        [asked.model_copy(update={"source": "homes"})],
        [asked.model_copy(update={"clip": home.clip})],
        [asked.model_copy(update={"extra": {"utterance_source": "homes"}})],
    ]
    forbidden = [request(workspace, footage=span) for span in shown]
    forbidden += [request(workspace, street, about) for about in drawn_from]
    for one in forbidden:
        with pytest.raises(FirsthandError, match="'homes' is local_only"):
            send(workspace, one, batch)
    assert not service.calls and not service.uploads and not service.jobs
    assert not list(workspace.media.rglob("*.mp4"))

    send(workspace, request(workspace, street, [asked, street.recording]), batch)
    assert workspace.replies.spending().calls == 1


def test_an_order_at_a_fixed_price_is_checked_too(hosted, footage):
    workspace, orders = hosted(), []
    filmed(workspace, footage)

    async def order():
        orders.append(1)
        return Reply(text="made")

    def buy(about):
        caller = Caller(workspace)
        return caller.run(caller.buy("key", "gemini:veo", 1.0, order, about))

    for about in None, ["homes"]:
        with pytest.raises(FirsthandError, match="local_only"):
            buy(about)
    assert (buy(()).text, orders) == ("made", [1])


def test_a_server_on_this_machine_may_see_it(hosted, service, footage):
    workspace = hosted()
    home, _ = filmed(workspace, footage)
    workspace.set("model", workspace.settings.models.watcher, "on_this_machine", value=True)
    send(workspace, request(workspace, home, about=None))
    assert len(service.calls) == 1


@pytest.mark.parametrize("name", ["openai:own", "anthropic:own", "gemini:own", "vertex:own"])
def test_a_model_with_no_address_is_not_on_this_machine(workspace, monkeypatch, name):
    for maker in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE"):
        monkeypatch.setenv(f"{maker}_API_KEY", "dummy")
    for maker in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI", "GOOGLE_VERTEX"):
        monkeypatch.delenv(f"{maker}_BASE_URL", raising=False)
    workspace.set("model", name, "on_this_machine", value=True)
    model = Model.named(workspace.settings, name)
    with pytest.raises(FirsthandError, match="Set base_url"):
        provider_of(model).connect(model, workspace)  # which sends nothing


@pytest.mark.parametrize("says", ["pass", "hosted = None", "hosted = False"])
def test_a_plug_in_is_hosted_unless_it_says_otherwise(plugin, workspace, footage, says):
    plugin("providers", "lab", "lab_models:PROVIDER", lab_models=PLUGIN % says)
    asked = request(workspace, filmed(workspace, footage)[0], model="lab:one")
    if says == "hosted = False":
        assert send(workspace, asked).text == "seen"
    else:
        with pytest.raises(FirsthandError, match="local_only"):
            send(workspace, asked)


def test_every_built_in_step_says_what_it_is_about():
    """One that did not would stop its recipe in any workspace that has a local_only source."""
    root = Path(firsthand.__file__).parent
    steps = {
        f"{path.relative_to(root)}:{call.lineno}": {keyword.arg for keyword in call.keywords}
        for path in [*root.glob("construct/**/*.py"), *root.glob("recipes/**/*.py")]
        for call in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "Step"
    }
    assert len(steps) > 20
    assert [place for place, given in steps.items() if "about" not in given] == []
