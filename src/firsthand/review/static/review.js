// The review page: its commands, its two tabs, and keeping up with the workspace.

import { activity, drop, keep, openRedraft, redraft, undo } from "./actions.js";
import { get } from "./api.js";
import { loading, openDialog } from "./dialogs.js";
import { DROP_COMMANDS, showDrops } from "./drops.js";
import { edit } from "./editor.js";
import { drawFilters, inAddress, wantedFilters, watchFilters } from "./filters.js";
import { isBusy, listen, topDialog } from "./keys.js";
import { showPrompts } from "./prompts.js";
import * as rows from "./rows.js";
import { draw, forgetBuiltRows, playOrPause, toggleSelected, view } from "./screen.js";
import { button, counted, keyCap, say } from "./widgets.js";

const POLL_MS = 2000;
const MOST_SELECTED_ROWS = 1000;
const { list, current, goTo, targets } = rows;

// What item_view.js asks of its page.
window.clipAddress = (address) => address;
window.absences = {};

const ignore = () => {}; // for requests in the background: the banner says if the server is away

function move(by) {
  if (list.atEnd && !list.rows.length) return;
  say("");
  goTo(list.atEnd && by > 0 ? list.place : list.place + by);
  draw();
}

function pick(place) {
  const count = current()?.items.length ?? 0;
  list.sibling = count > 1 && place >= 0 && place < count ? place : null;
  draw();
}

function select() {
  const items = current()?.items ?? [];
  toggleSelected(list.sibling === null ? items : [items[list.sibling]]);
  draw();
}

const selectAll = () =>
  loading(async () => {
    await rows.loadUpTo(MOST_SELECTED_ROWS);
    const chosen = list.rows.slice(0, MOST_SELECTED_ROWS);
    const { state } = list.filters;
    // Rows that were reviewed since the list was loaded are still in it, but no longer match.
    const items = chosen.flatMap((row) => row.items).filter((item) => !state || item.state === state);
    for (const { id } of items) list.selected.add(id);
    const isCut = list.more || chosen.length < list.rows.length;
    say(`Selected ${counted(items.length, "item")}${isCut ? `: the first ${number(chosen.length)} rows` : ""}.`);
    draw();
  });

function letGo() {
  if (list.sibling === null) list.selected.clear();
  pick(-1);
}

function toggle(name) {
  view[name] = !view[name];
  draw();
}

function prompts() {
  const { id } = current()?.items[list.sibling ?? 0] ?? {};
  if (id) showPrompts(id, { id });
}

function nextTurn() {
  const turns = [...document.querySelectorAll("#stage > :not([hidden]) .turns h3 button")];
  const next = turns[(turns.findIndex((own) => own.ariaPressed === "true") + 1) % turns.length];
  next?.click();
  next?.scrollIntoView({ block: "nearest" });
}

const hasRow = () => Boolean(current());
const hasTargets = () => targets().length > 0;
const size = () => current()?.items.length ?? 0;

// `bar` is where its button goes. The others have theirs in the row or the form that they act on.
const ITEM_COMMANDS = [
  { label: "Keep", keys: ["k"], run: keep, bar: "actions", enabled: hasTargets },
  { label: "Drop", keys: ["d"], run: drop, bar: "actions", enabled: hasTargets },
  { label: "Edit", keys: ["e"], run: edit, bar: "actions", enabled: hasTargets },
  { label: "Redraft", keys: ["r"], run: redraft, bar: "actions", enabled: hasTargets },
  { label: "Undo", keys: ["u"], run: undo, bar: "actions" },
  { label: "Prompts", keys: ["o"], run: prompts, bar: "actions", enabled: hasRow },
  { label: "Show what a redraft changed", keys: ["c"], run: () => openRedraft() },
  { label: "Previous", keys: ["ArrowUp", "p"], repeats: true, run: () => move(-1), bar: "moves", enabled: () => list.place > 0 },
  { label: "Next", keys: ["ArrowDown", "n"], repeats: true, run: () => move(1), bar: "moves", enabled: () => list.place < list.rows.length },
  { label: "Next sibling", keys: ["ArrowRight"], run: () => pick((list.sibling ?? -1) + 1) },
  { label: "Previous sibling", keys: ["ArrowLeft"], run: () => pick((list.sibling ?? size()) - 1) },
  { label: "Pick that sibling", keys: [..."123456789"], caps: ["1 to 9"], run: (key) => pick(key - 1) },
  { label: "Pick the whole set", keys: ["0"], run: () => pick(-1) },
  { label: "Next turn of an episode", keys: ["t"], run: nextTurn },
  { label: "List", keys: ["l"], run: () => toggle("asList"), bar: "moves", pressed: () => view.asList },
  { label: "Select", keys: ["x"], run: select, bar: "moves", enabled: hasRow },
  { label: "Select all", keys: ["a"], run: selectAll, bar: "moves", enabled: () => list.rows.length > 0 },
  { label: "Clear", keys: ["Escape"], run: letGo, bar: "moves", enabled: () => list.selected.size > 0 || list.sibling !== null },
  { label: "Play or pause", keys: [" "], run: playOrPause, bar: "moves", enabled: hasRow },
  { label: "Sound", keys: ["m"], run: () => toggle("sound"), bar: "moves", pressed: () => view.sound },
  { label: "Search", keys: ["/"], run: () => byId("search").select() },
];

const onDrops = () => inAddress().get("tab") === "drops";
const commands = () => [
  ...(onDrops() ? DROP_COMMANDS : ITEM_COMMANDS),
  { label: onDrops() ? "Go to Items" : "Go to Dropped drafts", keys: ["g"], run: () => openTab(!onDrops()) },
  { label: "Show these keys", keys: ["?"], run: help },
];

function help() {
  const line = ({ label, keys, caps = keys }) => element("li", "", element("span", "", ...caps.map(keyCap)), label);
  const note = "An action applies to the selection, or else the picked sibling, or else the whole row. None is a vote.";
  openDialog("Keys", [element("ul", "keys", ...commands().map(line)), !onDrops() && element("p", "note", note)]);
}

const buttons = [...ITEM_COMMANDS, ...DROP_COMMANDS]
  .filter(({ bar }) => bar)
  .map((command) => {
    const made = button(command.label, () => isBusy() || command.run(), command.keys[0]);
    byId(command.bar).append(made);
    return [made, command];
  });
byId("actions").append(byId("target"));
byId("help-button").append(button("Keys", help, "?"));

addEventListener("drawn", () => {
  for (const [made, { enabled, pressed }] of buttons) {
    made.disabled = enabled ? !enabled() : false;
    if (pressed) made.ariaPressed = pressed();
  }
  if (list.more && list.rows.length && list.atEnd) loading(reachNextRow);
  else if (list.more && list.rows.length && rows.isNearTheEnd()) rows.loadMore().then(draw, ignore);
});

// The builder has outrun the loading.
async function reachNextRow() {
  await rows.loadUpTo(list.place + 1);
  goTo(list.place);
  draw();
}

// Counts can be slow in a large workspace, so nothing waits for them, and one request runs at a time.
let counting = null;
let countAgain = false;
function count() {
  countAgain = Boolean(counting);
  counting ??= rows
    .loadCounts()
    .then(() => [drawFilters(), draw()], ignore)
    .finally(() => {
      counting = null;
      if (countAgain) count();
    });
}
addEventListener("changed", count);

let itemsAddress = "#";
function openTab(drops) {
  history.pushState(null, "", drops ? "#tab=drops" : itemsAddress);
  route();
}

function route({ afresh = false } = {}) {
  for (const [id, isShown] of Object.entries({ review: !onDrops(), actions: !onDrops(), drops: onDrops(), "drop-actions": onDrops() })) {
    byId(id).hidden = !isShown;
  }
  byId("items-tab").ariaCurrent = onDrops() ? null : "page";
  byId("drops-tab").ariaCurrent = onDrops() ? "page" : null;
  if (onDrops()) {
    draw();
    return showDrops();
  }
  byId("items-tab").href = itemsAddress = location.hash || "#";
  const filters = wantedFilters();
  if (!afresh && list.counts && JSON.stringify(filters) === JSON.stringify(list.filters)) return draw();
  async function load() {
    const started = rows.start(filters);
    drawFilters();
    await started;
    draw();
    count();
  }
  // Keys for the list wait for it, but those for the search box must not.
  if (document.activeElement === byId("search")) load().catch((error) => say(error.message, { failed: true }));
  else loading(load);
}

addEventListener("show-unreviewed", () => {
  const address = inAddress();
  address.delete("state");
  history.replaceState(null, "", `#${address}`);
  route({ afresh: true });
});

// Takes in what other tabs, commands and a running construct have done. Rows are only ever added at
// the end, and the one in focus keeps its look.
let version = null;
async function catchUp() {
  const wasAway = !byId("offline").hidden;
  const latest = (await get("version")).version;
  if (wasAway) {
    forgetBuiltRows();
    say("The server is back.");
    if (list.rows.length) draw();
    else route({ afresh: true });
  }
  const [changes, { filters }] = [activity.changes, list];
  const isCalm = () => !isBusy() && !topDialog() && activity.changes === changes && list.filters === filters;
  if (latest === version || !isCalm()) return;
  const nearby = await rows.rowsNearby();
  if (!isCalm()) return;
  const isSettled = ({ items }) => !items.some(({ id }) => view.redrafting.has(id) || list.selected.has(id));
  rows.absorb(nearby.filter(isSettled), { spare: current() });
  const wasEmpty = !list.rows.length;
  if (!list.more) await rows.loadMore();
  if (wasEmpty) goTo(0);
  version = latest;
  draw();
  count();
}

async function poll() {
  await catchUp().catch(ignore);
  setTimeout(poll, POLL_MS);
}

listen(commands);
watchFilters(route);
addEventListener("hashchange", () => route());
route();
setTimeout(poll, POLL_MS);
