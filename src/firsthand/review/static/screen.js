// Draws the Items tab from `list`: the row in focus or the list of rows, and what stands around them.

import { post } from "./api.js";
import { changesBetween } from "./changes.js";
import { current, goTo, idsOf, list, targets } from "./rows.js";
import { button, counted, discard, fill } from "./widgets.js";

const STATE_COLOURS = { kept: "accepted", dropped: "rejected", unreviewed: "pending" };
const LIST_ROWS = 100;
const CUT_AHEAD = 6;

export const view = { asList: false, sound: false, redrafting: new Set() };

const stage = byId("stage");
const built = new Map(); // a row's `items`, and the element that shows them
let shown = null;

const stateTag = (state) => tag(state, `state ${STATE_COLOURS[state] ?? "disputed"}`);
const partsOf = (node) => (node.dataset.id ? [node] : [...node.querySelectorAll("[data-id]")]);

// A browser's controls darken the picture, so they come only with the pointer.
function prepare(video) {
  Object.assign(video, { muted: true, preload: "auto", controls: false });
  video.onpointerenter = () => (video.controls = true);
}

function build(items) {
  if (built.has(items)) return built.get(items);
  // With no votes yet, "pending" would only be noise beside the builder's own word.
  const isQuiet = (item) => item.verdict === "withdrawn" || (item.verdict === "pending" && !item.votes);
  const node = row(items.map((item) => (isQuiet(item) ? { ...item, verdict: undefined } : item)));
  for (const part of partsOf(node)) {
    const place = items.findIndex(({ id }) => id === part.dataset.id);
    const { state, out_of_date: outOfDate } = items[place];
    const head = part.querySelector(".head");
    head.prepend(stateTag(state));
    if (items.length > 1) head.prepend(button(String(place + 1), null));
    head.querySelector("button")?.setAttribute("aria-label", `Pick sibling ${place + 1}`);
    if (outOfDate) head.after(written("p", "note caution", `Out of date: ${outOfDate}`));
    part.dataset.state = state;
    part.addEventListener("click", (event) => {
      if (items.length === 1 || event.target.closest("video, .moment")) return;
      list.sibling = list.sibling === place ? null : place;
      draw();
    });
  }
  for (const video of node.querySelectorAll("video")) prepare(video);
  stage.append(Object.assign(node, { hidden: true }));
  built.set(items, node);
  return node;
}

const videos = () => [...(shown?.querySelectorAll("video") ?? [])];

// Only one clip is heard at a time: the picked sibling's, or else the first.
function setSound() {
  const own = shown?.querySelector(".picked video");
  const picked = current()?.items[list.sibling ?? 0];
  const heard = own ?? videos().find((video) => video.getAttribute("src") === picked?.clip) ?? videos()[0];
  for (const video of videos()) video.muted = !(view.sound && video === heard);
}

function play(video) {
  video.loop = true;
  video.play().catch(() => {}); // refused if the builder has moved on already
}

export function playOrPause() {
  const playing = videos().some((video) => !video.paused);
  for (const video of videos()) playing ? video.pause() : play(video);
}

// A browser makes few requests at once, so the next row's clips wait for those on the screen.
function buildNext() {
  const next = list.rows[list.place + 1];
  if (shown && next && videos().every((video) => video.readyState >= video.HAVE_CURRENT_DATA)) build(next.items);
}

stage.addEventListener(
  "loadeddata",
  ({ target }) => {
    if (!target.onpointerenter) prepare(target); // another turn of an episode
    if (!shown?.contains(target)) return;
    if (!matchMedia("(prefers-reduced-motion)").matches) play(target);
    setSound();
    buildNext();
  },
  true,
);

// The server can say why there is no clip, which a video element cannot.
stage.addEventListener(
  "error",
  async (event) => {
    event.stopPropagation();
    const video = event.target;
    const response = await fetch(video.src, { headers: { Range: "bytes=0-0" } }).catch(() => null);
    const reply = response?.ok ? { error: "No clip: this browser cannot play it (H.264)." } : await response?.json().catch(() => null);
    video.replaceWith(element("p", "blank", reply?.error ?? "No clip: the server does not answer."));
  },
  true,
);

// Clips that failed while the server was away get another try.
export function forgetBuiltRows() {
  for (const node of built.values()) discard(node);
  built.clear();
}

function drawStage() {
  const items = view.asList || byId("review").hidden ? undefined : current()?.items;
  for (const [old, node] of built) {
    if (old === items || (items && old === list.rows[list.place + 1]?.items)) continue;
    discard(node);
    built.delete(old);
  }
  const node = items ? build(items) : null;
  if (node !== shown) {
    for (const video of videos()) video.pause();
    if (shown) shown.hidden = true;
    shown = node;
    if (!node) return;
    node.hidden = false;
    scrollTo(0, 0);
    if (!matchMedia("(prefers-reduced-motion)").matches) videos().forEach(play);
    const ids = idsOf(list.rows.slice(list.place, list.place + CUT_AHEAD));
    post("prefetch", { ids }).catch(() => {}); // the clips are cut on demand without it
  }
  if (!node) return;
  for (const part of partsOf(node)) {
    const picked = part.dataset.id === items[list.sibling]?.id;
    part.classList.toggle("picked", picked);
    part.classList.toggle("selected", list.selected.has(part.dataset.id));
    if (items.length > 1) part.querySelector(".head button").ariaPressed = picked;
  }
  setSound();
  buildNext();
}

export function toggleSelected(items) {
  const all = items.every(({ id }) => list.selected.has(id));
  for (const { id } of items) all ? list.selected.delete(id) : list.selected.add(id);
}

function listLine({ items }, place) {
  const [first] = items;
  const chosen = items.filter(({ id }) => list.selected.has(id)).length;
  const box = Object.assign(element("input"), { type: "checkbox", ariaLabel: `Select row ${place + 1}` });
  Object.assign(box, { checked: chosen === items.length, indeterminate: chosen > 0 && chosen < items.length });
  box.onchange = () => {
    toggleSelected(items);
    goTo(place);
    draw();
  };
  const open = button(first.goal ?? first.question, () => {
    goTo(place);
    view.asList = false;
    draw();
  });
  const more = first.dialogue?.[0][1] ?? (first.options ?? first.references ?? [first.question]).join(" · ");
  return element(
    "li",
    place === list.place ? "here" : "",
    box,
    element("small", "", number(place + 1)),
    element("span", "words", Object.assign(open, { dir: "auto" }), written("span", "muted", more)),
    element("span", "about", items.length > 1 && element("small", "", `set of ${items.length}`), scenarioTag(first)),
    element("span", "about", ...[...new Set(items.map(({ state }) => state))].map(stateTag)),
  );
}

let scrolledTo = null; // a redraw for any other reason leaves the scrolling to the builder

function drawList() {
  byId("list").hidden = !view.asList || !current();
  if (byId("list").hidden) {
    scrolledTo = null;
    return fill(byId("list"));
  }
  const from = Math.max(0, list.place - LIST_ROWS);
  const lines = list.rows.slice(from, list.place + LIST_ROWS).map((row, n) => listLine(row, from + n));
  const onward = () => {
    goTo(from + lines.length - 1);
    draw();
  };
  const hasMore = list.more || from + lines.length < list.rows.length;
  fill(byId("list"), element("ol", "", ...lines), hasMore && button("Further rows", onward));
  if (scrolledTo !== current()) byId("list").querySelector(".here").scrollIntoView({ block: "nearest" });
  scrolledTo = current();
}

const command = (text) => element("p", "", element("code", "command", text));

function ending() {
  const heading = (text) => element("h2", "", text);
  const arrived = list.rows.length - list.place;
  if (arrived) return [heading(`${counted(arrived, "new row")} came in`), element("p", "", "Press Next to go on.")];
  if (list.more || !list.counts) return [element("p", "muted", "Loading…")];

  const { unreviewed = 0, kept = 0, dropped = 0 } = list.counts.state;
  const { state, ...narrowed } = list.filters;
  const isNarrowed = Object.keys(narrowed).length > 0;
  const link = (text, href) => element("p", "", Object.assign(element("a", "", text), { href }));
  if (!list.rows.length && (isNarrowed || (state !== "unreviewed" && kept + dropped + unreviewed))) {
    return [heading("No item matches"), link("Clear the filters", "#state=")];
  }
  if (unreviewed) {
    const again = button("Show them", () => dispatchEvent(new Event("show-unreviewed")));
    return [heading("That was the last row"), element("p", "", `Still unreviewed: ${counted(unreviewed, "item")}.`), again];
  }
  if (isNarrowed) return [heading("All of these are reviewed"), link("Show what else is unreviewed", "#")];
  if (!kept && !dropped) {
    const later = element("p", "muted", "They appear here as they are drafted.");
    return [heading("No items yet"), element("p", "", "Draft some, for example with"), command("firsthand construct dialogue --limit 30"), later];
  }
  const next = kept
    ? [element("p", "", "Send what you kept to the annotators:"), command("firsthand annotate push --reviewed")]
    : [element("p", "", "Change the prompts, and run "), command("firsthand construct")];
  const tally = element("p", "muted", `${number(kept)} kept, ${number(dropped)} dropped.`);
  return [heading("Everything is reviewed"), tally, ...next, link("Show all items", "#state=")];
}

function drawProgress() {
  const counts = Object.entries({ kept: 0, dropped: 0, unreviewed: 0, ...list.counts?.state });
  byId("progress").hidden = !list.counts;
  const piece = ([state, count]) => {
    const made = element("i", STATE_COLOURS[state] ?? "disputed");
    made.style.flexGrow = count;
    return made;
  };
  fill(byId("progress-bar"), ...counts.map(piece));
  byId("progress-counts").textContent = counts.map(([state, count]) => `${number(count)} ${state}`).join(" · ");
}

function drawNotice() {
  const { items = [], newer } = current() ?? {};
  const show = () => {
    goTo(list.place);
    draw();
  };
  const head = newer && element("p", "", element("b", "", "This row was changed elsewhere. "), button("Show the new version", show));
  const busy = items.some(({ id }) => view.redrafting.has(id));
  fill(
    byId("notice"),
    newer && element("div", "alert", head, changesBetween(items, newer)),
    busy && element("p", "alert", "This row is being redrafted."),
  );
}

export function describe(items) {
  if (list.selected.size) return `the ${counted(items.length, "selected item")}`;
  return items.length === 1 ? items[0].id : `the set of ${items.length}`;
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text; // or a screen reader repeats it
}

export function draw() {
  drawStage();
  drawList();
  drawNotice();
  drawProgress();
  byId("end").hidden = Boolean(current());
  fill(byId("end"), ...(current() ? [] : ending()));
  const total = list.more && !list.counts ? "…" : number(Math.max(list.rows.length, list.more ? list.counts.rows : 0));
  setText("place", current() ? `Row ${number(list.place + 1)} of ${total}` : "");
  setText("target", targets().length ? `Applies to ${describe(targets())}` : "");
  byId("target").classList.toggle("selection", list.selected.size > 0);
  dispatchEvent(new Event("drawn"));
}
