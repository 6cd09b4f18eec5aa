// Picking between two prompt trials. The server does not say which side is whose.
"use strict";

const KEYS = { ArrowLeft: "left", ArrowRight: "right", t: "tie", b: "both-bad", p: "play", u: "undo", E: "end" };
const clipAddress = (clip) => clip;
let absences = {};
let state = null;
let waiting = false;

const chosen = () => ({ a: byId("a").value, b: byId("b").value });

function complain(text) {
  byId("problem").textContent = text ?? "";
  byId("problem").hidden = !text;
}

// One request at a time, so that a key pressed twice cannot pick from a pair that was never seen.
async function ask(address, options) {
  waiting = byId("a").disabled = byId("b").disabled = true;
  try {
    const answer = await (await fetch(address, options)).json();
    complain(answer.error);
    if ("version" in answer) show(answer);
  } catch {
    complain("The server does not answer. Start `firsthand review` again, and then try once more.");
  } finally {
    waiting = byId("a").disabled = byId("b").disabled = false;
  }
}

function load() {
  const query = new URLSearchParams(chosen());
  history.replaceState(null, "", `#${query}`);
  show(null);
  ask(`api/trials?${query}`);
}

function perform(what) {
  if (waiting || !state || !(state.pair || what === "undo")) return;
  if (what === "play") return play();
  const body = JSON.stringify({ ...chosen(), do: what, pair: state.pair?.key, seen: state.version });
  ask("api/trials", { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

// A clip that both sides show is played once.
function play() {
  const videos = [...byId("pair").querySelectorAll("video")];
  const playing = videos.some((video) => !video.paused);
  const distinct = videos.filter((video, place) => videos.findIndex((v) => v.src === video.src) === place);
  if (playing) videos.forEach((video) => video.pause());
  else distinct.forEach((video) => video.play().catch(() => {}));
}

function show(next) {
  state = next;
  absences = state?.absences ?? {};
  byId("progress").textContent = state ? `Picked ${state.picked} of ${state.pairs}` : "";
  byId("pair").replaceChildren(...(state?.pair ? sides(state.pair) : []));
  byId("result").replaceChildren(...(state?.result ? result(state.result) : []));
  byId("pair").hidden = !state?.pair;
  byId("result").hidden = !state?.result;
  byId("picks").hidden = !state;
  for (const button of document.querySelectorAll("#picks .choice")) button.hidden = !state?.pair;
  document.querySelector("[data-do=undo]").disabled = !(state?.picked || state?.ended);
  scrollTo(0, 0);
}

function sides(pair) {
  const left = element("section", "", element("h2", "", "Left"), row(pair.left));
  const right = element("section", "", element("h2", "", "Right"), row(pair.right));
  markDifferences(left, right);
  markDifferences(right, left);
  return [left, right];
}

function markDifferences(side, other) {
  const lines = (section) => [...section.querySelectorAll(".dialogue li, h3, .text, dd, .goal")];
  const elsewhere = new Set(lines(other).map((line) => line.textContent));
  for (const line of lines(side)) line.classList.toggle("differs", !elsewhere.has(line.textContent));
}

function table(header, rows) {
  const heading = (scope, text) => Object.assign(element("th", "", text), { scope });
  const line = ([label, ...cells]) =>
    element("tr", "", heading("row", label), ...cells.map((text) => element("td", "", text)));
  const head = element("thead", "", element("tr", "", ...header.map((text) => heading("col", text))));
  return element("table", "", head, element("tbody", "", ...rows.map(line)));
}

function diff(text) {
  const line = (words) => element({ "+": "ins", "-": "del" }[words[0]] ?? "span", "", words);
  return element("pre", "", ...text.split("\n").map(line));
}

function result(found) {
  const header = ["", ...found.trials.map((trial) => trial.name)];
  const settings = Object.entries(found.setting_changes).map(([key, values]) => [
    key,
    ...values.map((value) => value ?? "not set"),
  ]);
  const prompts = Object.entries(found.prompt_changes).flatMap(([file, text]) => [element("h3", "", file), diff(text)]);
  const cautions = found.cautions.map((text) => element("p", "caution", text));
  const card = (title, ...parts) => element("section", "card", element("h2", "", title), ...parts);
  return [
    card(found.sentence, element("p", "muted", found.counts), ...cautions),
    card("The two trials", table(header, found.rows)),
    card(
      "What differed",
      settings.length && table(header, settings),
      ...prompts,
      !(settings.length || prompts.length) && element("p", "muted", "No prompt, model or setting."),
    ),
  ];
}

// By default, the last trial and the one of its recipe before it.
function start() {
  const trials = [...byId("b").options];
  const last = trials.pop();
  const before = trials.findLast((trial) => trial.dataset.recipe === last.dataset.recipe) ?? trials.at(-1);
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const [id, usual] of [["a", before], ["b", last]]) {
    byId(id).value = wanted.get(id);
    byId(id).value ||= usual.value;
    byId(id).onchange = load;
  }
  for (const button of document.querySelectorAll("[data-do]")) button.onclick = () => perform(button.dataset.do);
  // On the way down, or a player that has the focus would take the arrows as well.
  const onKey = (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (modified || event.target.matches("select") || !Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    if (!event.repeat) perform(KEYS[event.key]);
  };
  addEventListener("keydown", onKey, { capture: true });
  load();
}

start();
