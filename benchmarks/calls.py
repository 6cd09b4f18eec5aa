"""Structured calls to a loopback server, by firsthand and by Bespoke Curator.

Run `python benchmarks/calls.py [--rounds N]`. The server has a process of its own, as has each
client. Ours goes through the real caller, SDK, validation and durable cache.

1. 2,000 calls at 50 ms with up to 256 in flight, timed from the start of the process to its end.
   Curator is installed in an environment of its own, with telemetry and its viewer off.
2. Calls at 1 s with 256 in flight. The rate is taken at the server, leaving out the first and the
   last 256 calls, as a share of the 256 a second that the limit allows. The stall is the longest
   that a 5 ms timer on the event loop came late, once the first reply is in.
3. Text calls as in 2 with 32 in flight, alone and while other calls' frames are being decoded.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CURATOR = "0.1.31"
CALLS, WIDTH, FRAMES = 2000, 256, 8
MODELS = {"openai": "gpt-6.2-sol", "gemini": "gemini-4-hydrogen"}
QUESTION = "Write a question about clip {} with its answer and three wrong options."
FIELDS = {"question": "What did I fill?", "answer": "a kettle", "wrong": list("abc")}
ANSWER = json.dumps(FIELDS | {"name": "", "age": 0})  # Curator first asks for these two, as a test
REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 0,
    "model": "gpt-4o-mini",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
    ],
    "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
}
GEMINI_REPLY = {
    "candidates": [{"content": {"parts": [{"text": ANSWER}]}, "finishReason": "STOP"}],
    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20},
}


async def serve(latency):
    """Prints its port, and when its input ends the time and size of each call."""
    calls = []

    async def connection(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = re.search(rb"(?i)content-length: (\d+)", head)
                await reader.readexactly(size := int(length[1]) if length else 0)
                calls.append((time.monotonic(), size))
                await asyncio.sleep(latency)
                body = json.dumps(GEMINI_REPLY if b":generate" in head else REPLY).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                    b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
                )
        except (EOFError, ConnectionError, asyncio.CancelledError):
            writer.close()

    server = await asyncio.start_server(connection, "127.0.0.1", 0, backlog=1024, limit=2**22)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print(json.dumps(calls))


def question_form():
    from pydantic import BaseModel

    class Question(BaseModel):
        question: str
        answer: str
        wrong: list[str]

    return Question


def by_curator(url, folder, count):
    from bespokelabs import curator

    class Writer(curator.LLM):
        response_format = question_form()

        def prompt(self, row):
            return QUESTION.format(row["n"])

        def parse(self, row, response):
            return response.model_dump()

    limits = {"max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**10}
    options = {"base_url": f"{url}/v1", "max_concurrent_requests": WIDTH, **limits}
    writer = Writer(model_name="gpt-4o-mini", backend="openai", backend_params=options)
    rows = writer([{"n": n} for n in range(count)], working_dir=folder).dataset
    return {"answers": len(rows)}


def by_firsthand(url, folder, count, provider="openai", width=WIDTH, video=None, clips=0, shown=0):
    """The first `shown` calls carry frames, from `clips` different spans of the video."""
    from firsthand.cli.output import spare_the_collector

    spare_the_collector()  # as every command does
    from firsthand.models import Caller, Model, Request, ask
    from firsthand.prompts import Message, Prompt
    from firsthand.workspace import init

    url += "/v1" * (provider == "openai")
    workspace = init(folder, provider=provider, model=MODELS[provider], base_url=url)
    workspace.set("calls", "concurrency", value=width)
    caller, form, stalls = Caller(workspace), question_form(), [0.0]
    model, spans = Model.for_role(workspace.settings, "writer"), spans_of(video, clips)

    async def one(n):
        prompt = Prompt("question", "", (Message("user", QUESTION.format(n)),), 0)
        footage = spans[n % clips] if n < shown else None
        return (await ask(caller, Request(model, prompt, form, footage, 0, 4096), form))[0]

    async def watch():
        while True:
            began, counts = time.monotonic(), caller.made
            await asyncio.sleep(0.005)
            stalls.append(time.monotonic() - began - 0.005 if counts else 0)

    async def work():
        watching = asyncio.create_task(watch())
        answers = await asyncio.gather(*map(one, range(count)))
        watching.cancel()
        return answers

    answers = sum(isinstance(answer, form) for answer in caller.run(work()))
    assert workspace.replies.spending().calls == count
    return {"answers": answers, "stall": max(stalls)}


def spans_of(video, count):
    if not count:
        return []
    from firsthand.media import probe
    from firsthand.models import Footage
    from firsthand.schemas import Recording

    made = Recording(id="0" * 32, name="v.mp4", path=video, source="own", info=probe(Path(video)))
    starts = (n * 10 / count for n in range(count))
    return [Footage(made, Path(video), t, t + 8, FRAMES, 768, stills=True) for t in starts]


def measure(python, client, latency, **options):
    """One client process against one server process."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, __file__, "--serve", str(latency)], **pipes) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        options |= {"url": f"http://127.0.0.1:{int(server.stdout.readline())}", "folder": folder}
        before = os.times()
        done = subprocess.run(
            [python, __file__, "--client", client, json.dumps(options)],
            env=os.environ | quiet_settings(python, folder),
            capture_output=True,
            text=True,
            cwd=folder,
        )
        after = os.times()
        calls = json.loads(server.communicate()[0])
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    found = json.loads(done.stdout.splitlines()[-1])
    assert found["answers"] == options["count"], found
    cpu = sum(after[2:4]) - sum(before[2:4])
    return found | {"wall": after.elapsed - before.elapsed, "cpu": cpu, "calls": calls}


def quiet_settings(python, folder):
    """Dummy keys, and nothing for Curator to fetch or report."""
    tokenizers = Path(python).parents[1].glob("lib/*/site-packages/litellm/*/tokenizers")
    return {
        "OPENAI_API_KEY": "dummy",
        "GEMINI_API_KEY": "dummy",
        "TELEMETRY_ENABLED": "false",
        "CURATOR_VIEWER": "false",
        "CURATOR_CACHE_DIR": folder,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "TIKTOKEN_CACHE_DIR": str(next(tokenizers, folder)),
        "HF_HOME": folder,
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }


def show_rate(label, found, width=WIDTH):
    times = [at for at, _ in found["calls"]]
    rate = (len(times) - 2 * width) / (times[-width] - times[width])
    print(
        f"  {label:44} {rate:6.1f} a second, {rate / width:4.0%} of the limit, "
        f"{found['cpu']:5.1f} CPU s, longest stall {1000 * found['stall']:.0f} ms",
        flush=True,
    )


def make_video(path):
    import imageio_ffmpeg

    source = ["-f", "lavfi", "-i", "testsrc2=s=1280x720:r=30:d=20", "-preset", "ultrafast"]
    subprocess.run(
        [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *source, "-g", "30", path], check=True
    )
    return str(path)


def beside_curator(rounds):
    from firsthand.media.python_environments import own_environment

    needs = [f"bespokelabs-curator=={CURATOR}"]
    peer = own_environment(f"curator-{CURATOR}", needs, "Bespoke Curator", "1 GB", print)
    clients = {
        "Bespoke Curator": (peer, "by_curator", {}),
        "firsthand, OpenAI": (sys.executable, "by_firsthand", {}),
        "firsthand, Gemini": (sys.executable, "by_firsthand", {"provider": "gemini"}),
    }
    print(f"{CALLS:,} calls at 50 ms, whole process, median of {rounds}:")
    measure(peer, "by_curator", 0.05, count=8)  # its first run compiles its modules
    walls = []
    for name, (python, client, options) in clients.items():
        runs = [measure(python, client, 0.05, count=CALLS, **options) for _ in range(rounds)]
        wall, cpu = (statistics.median(run[key] for run in runs) for key in ("wall", "cpu"))
        walls.append(wall)
        sooner = f", {walls[0] / wall:.1f} times sooner" * (len(walls) > 1)
        print(f"  {name:20} {wall:5.1f} s, {cpu:5.1f} CPU s{sooner}", flush=True)


def at_the_limit(video):
    def ours(**options):
        return measure(sys.executable, "by_firsthand", 1, video=video, **options)

    print(f"Calls at 1 s, {WIDTH} in flight:")
    for provider in MODELS:
        count = 8 * WIDTH
        show_rate(f"{provider}, text", ours(count=count, provider=provider))
        found = ours(count=count, provider=provider, clips=4, shown=count)
        size = found["calls"][-1][1] / 1000
        show_rate(f"{provider}, {FRAMES} frames of 4 clips ({size:.0f} kB a call)", found)
    print("Text calls at 1 s, 32 in flight:")
    show_rate("alone", ours(count=256, width=32), 32)
    found = ours(count=256 + 32, width=32, clips=32, shown=32)
    show_rate("all calls, while 32 more decode a clip each", found, 32)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--serve", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--client", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        asyncio.run(serve(arguments.serve))
    elif arguments.client:
        name, options = arguments.client
        print("\n" + json.dumps(globals()[name](**json.loads(options))))
    else:
        beside_curator(arguments.rounds)
        with tempfile.TemporaryDirectory() as folder:
            at_the_limit(make_video(Path(folder) / "video.mp4"))


if __name__ == "__main__":
    main()
