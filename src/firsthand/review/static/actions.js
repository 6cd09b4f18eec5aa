// Keep, drop, redraft and undo, and how any change is sent.

import { post, Refusal } from "./api.js";
import { changesBetween } from "./changes.js";
import { attempt, openDialog } from "./dialogs.js";
import { absorb, current, goTo, list, recordOf, rowOf, targets } from "./rows.js";
import { describe, draw, view } from "./screen.js";
import { button, counted, fill, labelled, say, textBox } from "./widgets.js";

const REASONS = [
  "wrong answer",
  "the clip does not show it",
  "more than one right answer",
  "can be answered without the clip",
  "unnatural wording",
  "duplicate",
];

// What this tab did, oldest first, so that undo never takes back another tab's work.
const done = [];
export const activity = { changes: 0 };

const stampsOf = (items) => Object.fromEntries(items.map(({ id }) => [id, recordOf(id).stamp]));
const itemsIn = (rows) => rows.flatMap((row) => row.items);
const knownVersions = (rows) => itemsIn(rows).map(({ id }) => recordOf(id)).filter(Boolean);

// Posts a change and shows its result. After a conflict the page holds the new version, and the
// refusal says what differs.
export async function send(path, body) {
  try {
    const reply = await post(path, body);
    if (body.check) return reply;
    const rows = reply.rows ?? [];
    reply.changes = changesBetween(knownVersions(rows), itemsIn(rows));
    absorb(rows);
    const id = Object.keys(body.stamps ?? {})[0];
    for (const action of reply.actions ?? [reply.action]) if (action) done.push({ action, id });
    return reply;
  } catch (error) {
    const rows = error.details?.rows;
    if (rows) {
      error.details.changes = changesBetween(knownVersions(rows), itemsIn(rows));
      absorb(rows);
    }
    throw error;
  } finally {
    activity.changes += 1;
    draw();
    dispatchEvent(new Event("changed"));
  }
}

export const change = (path, items, more) => send(path, { stamps: stampsOf(items), ...more });

// The targets, or none while some are being redrafted.
export function freeTargets() {
  const items = targets();
  if (!items.some(({ id }) => view.redrafting.has(id))) return items;
  say("Not done: wait for the redraft of this row.", { failed: true });
  return [];
}

// On to the next unreviewed sibling, or else the next row.
function moveOn() {
  const items = current()?.items ?? [];
  const next = items.findIndex(({ state }, place) => place > list.sibling && state === "unreviewed");
  if (list.selected.size) list.selected.clear();
  else if (list.sibling !== null && next >= 0) list.sibling = next;
  else if (list.sibling !== null && items.some(({ state }) => state === "unreviewed")) list.sibling = null;
  else goTo(list.place + 1);
  draw();
}

// Keeping a set leaves alone the sibling that was dropped from it.
function withoutDropped(items) {
  const standing = items.filter(({ state }) => state !== "dropped");
  return standing.length ? standing : items;
}

export function keep() {
  const items = withoutDropped(freeTargets());
  if (!items.length) return;
  const what = describe(items);
  attempt("Keep", async (confirm) => {
    await change("keep", items, { confirm });
    say(`Kept ${what}.`);
    moveOn();
  });
}

export function drop() {
  const items = withoutDropped(freeTargets());
  if (!items.length) return;
  const what = describe(items);
  const reason = textBox("reason");
  reason.classList.add("takes-typing");
  const commands = REASONS.map((text, place) => ({
    keys: [String(place + 1)],
    run() {
      reason.value = text;
      dialog.querySelector("form").requestSubmit();
    },
  }));
  const quick = commands.map(({ keys, run }, place) => button(REASONS[place], run, keys[0]));
  const body = [element("div", "quick", ...quick), labelled("Or type a reason", reason)];
  const dialog = openDialog(`Drop ${what}`, body, {
    verb: "Drop",
    commands,
    async save(confirm) {
      if (!reason.value.trim()) throw new Refusal("Give a reason: press its number, or type one.");
      await change("drop", items, { reason: reason.value.trim(), confirm });
      say(`Dropped ${what}: ${reason.value.trim()}.`);
      moveOn();
    },
  });
}

const redrafts = []; // each { what, id, text, failed, open }

function drawRedrafts() {
  const line = (job) => {
    const key = job === redrafts.find(({ open }) => open) ? "c" : undefined;
    const open = job.open && button(job.failed ? "Try again" : "Show what changed", () => openRedraft(job), key);
    const dismiss = job.open && button("Dismiss", () => forget(job));
    return element("li", job.failed ? "failed" : "", written("span", "", job.text), open, dismiss);
  };
  fill(byId("redrafts"), ...redrafts.map(line));
}

function forget(job) {
  redrafts.splice(redrafts.indexOf(job), 1);
  drawRedrafts();
}

export function openRedraft(job = redrafts.find(({ open }) => open)) {
  if (!job) return say("No redraft has finished.");
  forget(job);
  if (rowOf(job.id)) goTo(list.rows.indexOf(rowOf(job.id)));
  draw();
  job.open();
}

async function redraftMeanwhile(items, what, note, confirm) {
  const job = { id: items[0].id, text: `Redrafting ${what}…` };
  const held = items.flatMap(({ id }) => rowOf(id).items.map((sibling) => sibling.id));
  for (const id of held) view.redrafting.add(id);
  redrafts.push(job);
  drawRedrafts();
  const retry = () => (items.every(({ id }) => rowOf(id)) ? askForNote(items, what, note) : say(`Your note was: ${note}`));
  try {
    const { changes, message } = await change("redraft", items, { note, confirm });
    const show = () => openDialog(`The redraft of ${what}`, [written("p", "", message), changes], { wide: true });
    const text = changes ? `Redrafted ${what}.` : `Not redrafted: ${message}`;
    Object.assign(job, { text, failed: !changes, open: changes ? show : retry });
  } catch (error) {
    Object.assign(job, { text: `Not redrafted: ${error.message}`, failed: true, open: retry });
  }
  for (const id of held) view.redrafting.delete(id);
  drawRedrafts();
  draw();
}

function askForNote(items, what, earlier = "") {
  const note = Object.assign(textBox("note", earlier), { autofocus: true });
  const cost = element("p", "note", "This calls a model. You can go on reviewing meanwhile.");
  openDialog(`Redraft ${what}`, [labelled("What should the writer change?", note), cost], {
    verb: "Redraft",
    async save(confirm) {
      if (!note.value.trim()) throw new Refusal("Write a note for the writer.");
      await change("redraft", items, { note: note.value.trim(), confirm, check: true });
      redraftMeanwhile(items, what, note.value.trim(), confirm);
      say("");
      if (list.selected.size) list.selected.clear();
      else if (current() === rowOf(items[0].id)) goTo(list.place + 1);
      draw();
    },
  });
}

export function redraft() {
  const items = withoutDropped(freeTargets());
  // The writer is given an item with all its siblings, so one of each row will do.
  const firsts = items.filter((item) => item === items.find(({ id }) => rowOf(id) === rowOf(item.id)));
  if (items.length) askForNote(firsts, describe(items));
}

export function undo() {
  const last = done.at(-1);
  async function save(confirm) {
    const { rows = [], undone } = await send("undo", { action: last?.action, confirm }).catch((error) => {
      // One that can never be undone must not bar the way to those before it.
      if (last && error.details?.error && !error.details.consequences) done.splice(done.indexOf(last), 1);
      throw error;
    });
    if (last) done.splice(done.indexOf(last), 1);
    const row = rowOf(last?.id ?? rows[0]?.items[0].id);
    if (row) goTo(list.rows.indexOf(row));
    say(`Took back the ${undone.kind} of ${undone.items.length === 1 ? undone.items[0] : counted(undone.items.length, "item")}.`);
    draw();
  }
  if (last) return attempt("Undo", save);
  const warning = "This tab has nothing to undo. The workspace's latest action may have been made in another tab or by a command.";
  openDialog("Undo the latest action?", [element("p", "", warning)], { verb: "Undo", save });
}

// Leaving would lose the note and the account of what changed.
addEventListener("beforeunload", (event) => view.redrafting.size && event.preventDefault());
