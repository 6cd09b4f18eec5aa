"""Structured calls to a loopback server, by firsthand and by Bespoke Curator.

Run `python benchmarks/calls.py [--rounds N] [--calls N]`. The server has a process of its own, as
has each client. Ours goes through the real caller, SDK, validation and durable cache.

1. 2,000 calls at 50 ms with up to 256 in flight, timed from the start of the process to its end.
   Curator is installed in an environment of its own, with telemetry and its viewer off.
   The floor is a bare script on the same version of the same SDK, which validates each reply and
   stores nothing. It is given aiohttp, which is what both SDKs advise for many calls at once.
   The clients take turns in each round. No two replies report the same usage.
2. Calls at 1 s with 256 in flight. The rate is taken at the server, leaving out the first 256
   calls, from the mean time between a call and the 256th after it. That cannot be under 1 s, even
   where calls come in bursts. The stall is the longest that a 5 ms timer on the event loop came
   late, once the first reply is in.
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
}
GEMINI_REPLY = {
    "candidates": [{"content": {"parts": [{"text": ANSWER}]}, "finishReason": "STOP"}],
}


def reply_to(head, number):
    read, written = 100 + number, 20 + number % 50
    if b":generate" in head:
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        body = json.dumps(GEMINI_REPLY | {"usageMetadata": usage}).encode()
    else:
        usage = {"prompt_tokens": read, "completion_tokens": written}
        body = json.dumps(REPLY | {"usage": usage | {"total_tokens": read + written}}).encode()
    start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
    return b"%sContent-Length: %d\r\n\r\n%s" % (start, len(body), body)


class Connection(asyncio.BufferedProtocol):
    """Reads every byte of a call and keeps none, which leaves the cores to the client."""

    buffer = memoryview(bytearray(2**20))

    def __init__(self, calls, latency):
        self.calls, self.latency = calls, latency
        self.head, self.size, self.left = b"", 0, None

    def connection_made(self, transport):
        self.transport = transport

    def get_buffer(self, _):
        return self.buffer

    def buffer_updated(self, count):
        if self.left is None:
            self.head, ended, body = (self.head + self.buffer[:count]).partition(b"\r\n\r\n")
            if not ended:
                return
            length = re.search(rb"(?i)content-length: (\d+)", self.head)
            self.size = self.left = int(length[1]) if length else 0
            count = len(body)
        self.left -= count
        if self.left <= 0:
            self.calls.append((time.monotonic(), self.size))
            reply = reply_to(self.head, len(self.calls))
            asyncio.get_running_loop().call_later(self.latency, self.transport.write, reply)
            self.head, self.left = b"", None


async def serve(latency):
    """Prints its port, and when its input ends the time and size of each call."""
    calls = []
    server = await asyncio.get_running_loop().create_server(
        lambda: Connection(calls, latency), "127.0.0.1", 0, backlog=1024
    )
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


def by_bare_sdk(url, folder, count, provider):
    form = question_form()

    async def work():
        connect = bare_openai if provider == "openai" else bare_gemini
        ask, close = connect(url, form.model_json_schema())
        slots = asyncio.Semaphore(WIDTH)

        async def one(n):
            async with slots:
                return form.model_validate_json(await ask(QUESTION.format(n)))

        answers = await asyncio.gather(*map(one, range(count)))
        await close()
        return answers

    return {"answers": len(asyncio.run(work()))}


def bare_openai(url, schema):
    import openai

    client = openai.AsyncOpenAI(base_url=f"{url}/v1", http_client=openai.DefaultAioHttpClient())
    form = {"type": "json_schema", "json_schema": {"name": "question", "schema": schema}}

    async def ask(text):
        completion = await client.chat.completions.create(
            model=MODELS["openai"],
            messages=[{"role": "user", "content": text}],
            response_format=form,
        )
        return completion.choices[0].message.content

    return ask, client.close


def bare_gemini(url, schema):
    from google import genai

    client = genai.Client(http_options={"base_url": url}).aio
    config = genai.types.GenerateContentConfig(
        response_mime_type="application/json",
        response_json_schema=schema,
        automatic_function_calling={"disable": True},
    )

    async def ask(text):
        generate = client.models.generate_content
        return (await generate(model=MODELS["gemini"], contents=text, config=config)).text

    return ask, client.aclose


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
    times = [at for at, _ in found["calls"]][width:]
    rate = width / statistics.fmean(
        later - at for at, later in zip(times, times[width:], strict=False)
    )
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


def beside_peers(rounds, count):
    from importlib.metadata import version

    from firsthand.media.python_environments import own_environment

    needs = [f"bespokelabs-curator=={CURATOR}"]
    peer = own_environment(f"curator-{CURATOR}", needs, "Bespoke Curator", "1 GB", print)
    sdks = [f"{name}=={version(name)}" for name in ("openai", "google-genai")]
    name = "-".join(["bare", *sdks]).replace("==", "-")
    bare = own_environment(name, [*sdks, "aiohttp"], "the bare SDKs", "100 MB", print)
    clients = {"Bespoke Curator": (peer, "by_curator", {})}
    for provider in MODELS:
        clients[f"bare SDK, {provider}"] = (bare, "by_bare_sdk", {"provider": provider})
        clients[f"firsthand, {provider}"] = (sys.executable, "by_firsthand", {"provider": provider})
    runs = {name: [] for name in clients}
    for calls in [8, *[count] * rounds]:  # a first run compiles the modules, and is left out
        for name, (python, client, options) in clients.items():
            runs[name].append(measure(python, client, 0.05, count=calls, **options))
    print(f"{count:,} calls at 50 ms, whole process, median of {rounds}:")
    walls = {}
    for name, (_, *timed) in runs.items():
        walls[name], cpu = (statistics.median(run[key] for run in timed) for key in ("wall", "cpu"))
        line = f"  {name:20} {walls[name]:5.1f} s, {cpu:5.1f} CPU s"
        if name != "Bespoke Curator":
            line += f", {walls['Bespoke Curator'] / walls[name]:.1f} times sooner"
        if name.startswith("firsthand"):
            floor = walls[name.replace("firsthand", "bare SDK")]
            line += f", {walls[name] / floor - 1:+.0%} against the floor"
        print(line, flush=True)


def at_the_limit(video, count):
    def ours(**options):
        return measure(sys.executable, "by_firsthand", 1, video=video, **options)

    print(f"Calls at 1 s, {WIDTH} in flight:")
    for provider in MODELS:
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
    parser.add_argument("--calls", type=int, default=CALLS)
    parser.add_argument("--serve", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--client", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        asyncio.run(serve(arguments.serve))
    elif arguments.client:
        name, options = arguments.client
        print("\n" + json.dumps(globals()[name](**json.loads(options))))
    else:
        beside_peers(arguments.rounds, arguments.calls)
        with tempfile.TemporaryDirectory() as folder:
            at_the_limit(make_video(Path(folder) / "video.mp4"), max(arguments.calls, 3 * WIDTH))


if __name__ == "__main__":
    main()
