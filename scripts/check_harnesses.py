"""Run a release in real lmms-eval and real Inspect, and compare their scores with ours.

Each harness gets an environment of its own, and talks to a loopback server whose replies are
scripted. The run fails unless each shows the model the right prompt and frames, scores as
`firsthand evaluate` does, and leaves `firsthand check` passing.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.kinds import stock_with  # noqa: E402
from support.releases import QUESTION, SPANS, stocked  # noqa: E402
from support.service import Outcome, Service  # noqa: E402
from support.videos import FPS, frame_number, make_video  # noqa: E402

from firsthand.release import check, cut_clips, release  # noqa: E402
from firsthand.sources.release_tables import release_rows  # noqa: E402
from firsthand.workspace import init  # noqa: E402

PACKAGES = {
    # lmms-eval crashes with filelock 4.7, and cannot read video without decord.
    "lmms-eval": ["lmms-eval[video-legacy]==0.7.3", "filelock>=3.20,<4"],
    "inspect": ["inspect-ai==0.3.298", "openai", "av", "pillow"],
}
REPLIES = [
    "The correct answer is ({right})",
    "Answer: {wrong}",
    "Based on the video, {right}",
    "{text}",
    ")",
    "Let me go through them.\n\n{wrong} is wrong.\n\nSo the answer is {right}.",
    "",
    "<think>Perhaps {right}.</think>{wrong}",
    '{{"answer": "{right}"}}',
    "{right} or {wrong}",
    "Not {wrong}. It is **{right}**.",
]
NO_TELEMETRY = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "WANDB_MODE": "disabled",
}


def require(holds, message):
    if not holds:
        sys.exit(f"Failed: {message}")


def run(command, **options):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, **options
    )
    require(done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done


def environment(home, packages):
    """The `bin` of an environment that has these packages, and not firsthand."""
    stamp = home / "packages.json"
    if not stamp.exists() or json.loads(stamp.read_text()) != packages:
        print(f"Installing {' '.join(packages)} into {home}", flush=True)
        run([find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, home])
        run([find_uv_bin(), "pip", "install", "--python", home / "bin/python", *packages])
        stamp.write_text(json.dumps(packages))
    return home / "bin"


def lmms_eval(programs, folder, logs, url, **options):
    model = f"model_version=scripted,base_url={url},api_key=none,max_frames_num=4,max_retries=1"
    task = ["--include_path", folder / "lmms_eval", "--tasks", "firsthand_test"]
    output = ["--log_samples", "--output_path", logs]
    command = [programs / "lmms-eval", *task, "--model", "openai", "--model_args", model, *output]
    done = run(command, **options)
    results = list(logs.rglob("*results.json"))
    require(results, f"lmms-eval wrote no results.\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    scores = json.loads(results[0].read_text())["results"]["firsthand_test"]
    found = {name: scores.get(f"{name},none") for name in ("accuracy", "unparsed")}
    return found, next(logs.rglob("*samples*.jsonl"))


def inspect(programs, folder, logs, url, **options):
    task = os.path.relpath(folder / "inspect_task.py", options["cwd"])
    model = ["--model", "openai-api/scripted/scripted", "--model-base-url", url]
    output = ["--log-dir", logs, "--log-format", "json", "--display", "plain"]
    run([programs / "inspect", "eval", task, *model, *output], **options)
    (path,) = (path for path in logs.glob("*.json") if "firsthand" in path.name)
    log = json.loads(path.read_text())
    require(log["status"] == "success", f"Inspect: {log.get('error')}")
    metrics = {k: v for s in log["results"].get("scores", []) for k, v in s["metrics"].items()}
    return {name: metrics.get(name, {}).get("value") for name in ("accuracy", "unparsed")}, path


def scripted(rows):
    """Each item's reply, in turn right, wrong and unreadable, in the ways that models write."""
    replies = {}
    for number, row in enumerate(rows):
        index = "ABCD".index(row["answer"])
        words = {"right": row["answer"], "wrong": "BCDA"[index], "text": row["options"][index]}
        replies[row["id"]] = REPLIES[number % len(REPLIES)].format(**words)
    return replies


def asked(call, ids):
    return next(id_ for id_ in ids if QUESTION.format(id_) in call.text)


def check_calls(calls, folder):
    """Each item is asked once, with its prompt and with frames of its span only."""
    lines = (folder / "harness/test.jsonl").read_text().splitlines()
    prompts = {item["id"]: item["messages"][0]["text"] for item in map(json.loads, lines)}
    require(sorted(asked(call, prompts) for call in calls) == sorted(prompts), "items not asked")
    for call in calls:
        id_ = asked(call, prompts)
        (message,) = call.body["messages"]
        texts = [part["text"] for part in message["content"] if part["type"] == "text"]
        said = [text for text in texts if not text.startswith("Frame at ")]
        require(said == [prompts[id_]], f"{id_} was posed as {said}")
        urls = [part["image_url"]["url"] for part in message["content"] if "image_url" in part]
        times = [frame_number(base64.b64decode(url.partition(",")[2])) / FPS for url in urls]
        start, end = SPANS[int(id_[1:])]
        inside = len(set(times)) > 1 and start <= min(times) and max(times) < end
        require(inside, f"{id_} spans {start} to {end} s, and the model saw {times}")


def ours(folder, predictions):
    command = ["evaluate", folder, "--predictions", predictions, "--json"]
    result = json.loads(
        run([sys.executable, "-m", "firsthand", *command], cwd=predictions.parent).stdout
    )
    return {"accuracy": result["accuracy"]["value"], "unparsed": result["unparsed"]}


def releases(scratch):
    """A name, a release, and the one that has its answers."""
    footage = scratch / "footage"
    for shade, name in enumerate("abcd"):
        make_video(footage / f"{name}.mp4", shade=shade)
    with init(scratch / "bench") as workspace:
        stocked(workspace, footage, "abcd")
        listed = release(workspace, "1.0.0").path
        require(cut_clips(listed, footage).ok, "the clips could not be cut")
        stock_with(workspace, footage, ["open", "decision"])  # which the harnesses must pass over
        workspace.set("sources", "footage", "redistribute", value=True)
        bundled = release(workspace, "1.1.0").path
        workspace.set("release", "withhold", value=["test"])
        withheld = release(workspace, "1.2.0").path
    return [
        ("own footage", listed, listed),
        ("bundled footage", bundled, bundled),
        ("withheld answers", withheld, withheld.parent / "private" / withheld.name),
    ]


def compare(harness, programs, folder, key, scratch):
    """The harness's scores and ours, once all else about its run has been checked."""
    replies = scripted([row for _, _, row in release_rows(key) if row["kind"] == "choice"])
    service = Service()
    service.default = lambda call: Outcome(text=replies[asked(call, replies)])
    # Built from nothing, so that no key, proxy or PYTHONPATH of the user's reaches a harness.
    variables = {"PATH": f"{programs}:{os.defpath}", "HOME": str(scratch), **NO_TELEMETRY}
    options = {"env": variables | {"SCRIPTED_API_KEY": "none"}, "cwd": scratch}
    logs = Path(tempfile.mkdtemp(dir=scratch))
    try:
        theirs, log = harness(programs, folder, logs, f"{service.url}/v1", **options)
    finally:
        service.stop()
    check_calls(service.calls, folder)
    require(check(folder).ok, f"after the run, check finds {check(folder).faults}")
    sent, logged = logs / "sent.jsonl", logs / "logged.jsonl"
    sent.write_text("".join(json.dumps({"id": i, "reply": r}) + "\n" for i, r in replies.items()))
    convert = [programs / "python", folder / "harness/predictions.py", log]
    logged.write_text(run(convert, **options).stdout)
    expected, from_log = ours(key, sent), ours(key, logged)
    require(0 < expected["accuracy"] < 1 and expected["unparsed"], "the replies test too little")
    require(from_log == expected, f"the logged replies score {from_log}, not {expected}")
    return theirs, expected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(PACKAGES))
    only = parser.parse_args().only
    harnesses = {"lmms-eval": lmms_eval, "inspect": inspect}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        made = releases(scratch)
        for tool in [only] if only else harnesses:
            programs = environment(ROOT / ".harness_cache" / tool, PACKAGES[tool])
            for case, folder, key in made:
                theirs, expected = compare(harnesses[tool], programs, folder, key, scratch)
                print(f"{tool}, {case}: {theirs}; firsthand: {expected}", flush=True)
                if folder != key:
                    require(theirs["accuracy"] is None, "it scored answers that are withheld")
                    continue
                same = all(abs(theirs[metric] - expected[metric]) < 1e-9 for metric in expected)
                require(same, f"{tool} and firsthand score the same replies differently")
    print("The harnesses agree with firsthand.")


if __name__ == "__main__":
    main()
