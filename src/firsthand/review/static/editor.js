// The form that edits an item, or the fields that a selection has in common.

import { change, freeTargets } from "./actions.js";
import { Refusal } from "./api.js";
import { openDialog } from "./dialogs.js";
import { current, list } from "./rows.js";
import { describe } from "./screen.js";
import { button, chooser, counted, discard, fill, labelled, say, textBox } from "./widgets.js";

// In the order of the form. The names are those of `edit`'s arguments, but the first two make `replace`.
const LABELS = {
  find: "Replace these words, wherever they stand",
  instead: "With these",
  goal: "Goal",
  question: "Question",
  options: "Option",
  answer: "Answer",
  lure: "Lure",
  alternatives: "Also right, one a line",
  key_points: "Key points, one a line",
  dialogue: "Dialogue, as Speaker: text",
  need: "Help needed",
  time: "Help is first useful at, in seconds of the clip",
  issue: "Issue",
  evidence: "Evidence",
  steps: "Steps, one a line",
  start: "Start in the recording (s)",
  end: "End (s)",
};
const LISTS = ["alternatives", "key_points", "steps"];
const NEEDS = ["none", "non-safety", "safety"];
const MARGIN_SECONDS = 10;

const asText = (value) => [value ?? ""].flat().join("\n");

function control(name, value, item) {
  if (name === "need") return chooser(name, NEEDS.map((need) => [need, need]), value);
  if (["answer", "lure"].includes(name) && item.draft !== undefined) {
    const letters = item.options.map((_, place) => [letter(place), letter(place)]);
    return chooser(name, value ? letters : [["", "none"], ...letters], value ?? "");
  }
  return textBox(name, asText(value), { lines: name === "dialogue" || LISTS.includes(name) });
}

// A control for each field, and a function that gives the values of those that were changed.
function controlsFor(fields, item) {
  const controls = [];
  for (const name of Object.keys(LABELS).filter((known) => known in fields)) {
    if (name !== "options") controls.push([LABELS[name], control(name, fields[name], item)]);
    for (const [key, text] of Object.entries(name === "options" ? fields.options : {})) {
      controls.push([`Option ${key}`, textBox(`option ${key}`, text)]);
    }
  }
  const before = new Map(controls.map(([, box]) => [box, box.value]));
  function changed() {
    const changes = {};
    for (const [, box] of controls.filter(([, own]) => own.value !== before.get(own))) {
      const [name, key] = box.name.split(" ");
      const lines = box.value.split("\n").filter((line) => line.trim());
      if (key) changes.options = { ...changes.options, [key]: box.value };
      else changes[name] = LISTS.includes(name) ? lines : box.value;
    }
    const { find, instead = "", ...others } = changes;
    return find ? { ...others, replace: [find, instead] } : others;
  }
  return { controls, changed };
}

// Plays the recording from a little before the clip to a little after, to take times from.
function player(item, turn, { start, end }, boxes) {
  const from = Math.max(0, start - MARGIN_SECONDS);
  const query = new URLSearchParams({ id: item.id, start: from, end: end + MARGIN_SECONDS, turn: turn ?? 0 });
  const video = Object.assign(element("video"), { src: `clip?${query}`, controls: true, muted: true, playsInline: true });
  const clock = element("p");
  const now = () => from + video.currentTime;
  video.onloadedmetadata = () => (video.currentTime = start - from);
  video.ontimeupdate = () => (clock.textContent = `At ${seconds(now())} of the recording`);
  video.onerror = () => video.replaceWith(element("p", "blank", "No clip."));
  function take(name, value) {
    if (!video.readyState) return;
    boxes[name].value = value.toFixed(2);
    boxes[name].dispatchEvent(new Event("input", { bubbles: true }));
  }
  const steps = [
    ["Play", " ", () => (video.paused ? video.play() : video.pause())],
    ["Back", "ArrowLeft", () => (video.currentTime -= 0.25)],
    ["On", "ArrowRight", () => (video.currentTime += 0.25)],
    ["Start here", "s", () => take("start", now())],
    ["End here", "e", () => take("end", now())],
    ...(boxes.time ? [["Help from here", "h", () => take("time", now() - Number(boxes.start.value))]] : []),
  ];
  const buttons = element("div", "buttons", ...steps.map(([label, key, run]) => button(label, run, key)));
  const hint = element("p", "note", "Shift+Tab from the first field comes here, where these keys work.");
  const node = element("div", "player", video, clock, buttons, hint);
  for (const part of [video, ...buttons.children]) part.tabIndex = -1;
  return {
    node: Object.assign(node, { tabIndex: 0, role: "group", ariaLabel: "The recording around the clip" }),
    commands: steps.map(([, key, run]) => ({ keys: [key], run, repeats: true })),
  };
}

// A selection can be given only what is the same in all of it.
function commonFields(items) {
  const isCommon = (name, value) => items.every(({ fields }) => JSON.stringify(fields[name]) === JSON.stringify(value));
  const fields = Object.entries(items[0].fields).filter(([name, value]) => name !== "turns" && isCommon(name, value));
  return { find: "", instead: "", ...Object.fromEntries(fields) };
}

export function edit() {
  const chosen = freeTargets();
  if (!chosen.length) return;
  if (chosen.some((item) => !item.fields)) return say("This kind of item cannot be edited here.", { failed: true });
  const together = list.selected.size > 1;
  const siblings = list.selected.size ? chosen : current().items;
  // What the form can be about: each sibling, or each turn of an episode.
  const subjects = together
    ? [{ items: chosen, fields: commonFields(chosen) }]
    : siblings.flatMap((item, place) => {
        const { turns, ...fields } = item.fields;
        if (item.draft !== undefined) fields.lure ??= null;
        if (!turns) return [{ items: [item], fields, label: `Sibling ${place + 1}: ${item.id}` }];
        return turns.map((own, turn) => ({ items: [item], fields: { goal: fields.goal, ...own }, turn, label: `Turn ${turn + 1}` }));
      });
  const pressedTurn = [...document.querySelectorAll("#stage > :not([hidden]) .turns h3 button")].findIndex((own) => own.ariaPressed === "true");
  const first = Math.max(0, subjects.findIndex(({ items }) => items[0] === chosen[0])) + Math.max(0, pressedTurn);
  const which = chooser("which", subjects.map(({ label }, place) => [place, label]), first);
  const panes = element("div", "editor");
  const commands = [];
  let subject, changed;

  function show() {
    if (subject && Object.keys(changed()).length) {
      which.value = subjects.indexOf(subject);
      return dialog.refuse(new Refusal("Save or cancel these changes before you go to another."));
    }
    subject = subjects[which.value];
    const [item] = subject.items;
    const made = controlsFor(subject.fields, item);
    changed = made.changed;
    const boxes = Object.fromEntries(made.controls.map(([, box]) => [box.name, box]));
    const field = ([label, box]) => labelled(label, box);
    const isSpan = ([, box]) => ["start", "end"].includes(box.name);
    const clip = !together && !item.absent && boxes.end?.value ? player(item, subject.turn, subject.fields, boxes) : null;
    commands.splice(0, commands.length, ...(clip?.commands ?? []));
    [...panes.children].forEach(discard);
    fill(
      panes,
      element("div", "fields", ...made.controls.filter(isSpan).map(field), clip?.node),
      element("div", "fields", ...made.controls.filter((own) => !isSpan(own)).map(field)),
    );
    return boxes;
  }

  const boxes = show();
  which.onchange = show;
  const shared = siblings.length > 1 && !together && "Words that the set shares change in every sibling.";
  const blank = together && "Only fields that all of them share are shown. What you change is given to each.";
  const top = element("div", "buttons", subjects.length > 1 && labelled("Editing", which), element("small", "", shared, blank));
  const what = list.selected.size ? describe(chosen) : siblings.length > 1 ? "the set" : chosen[0].id;
  const dialog = openDialog(`Edit ${what}`, [top, panes], {
    verb: "Save",
    wide: !together,
    commands,
    async save(confirm) {
      const changes = changed();
      if (!Object.keys(changes).length) throw new Refusal("Nothing was changed.");
      if (subject.turn !== undefined && Object.keys(changes).some((name) => name !== "goal")) changes.in_turn = subject.turn + 1;
      // `edit` lets the alternatives go with the old answer, but here they are in sight.
      const also = panes.querySelector("[name=alternatives]");
      if ("answer" in changes && also) changes.alternatives ??= also.value.split("\n").filter((line) => line.trim());
      const { items } = await change("edit", subject.items, { changes, confirm });
      say(`Saved the edit of ${counted(items.length, "item")}.`);
    },
  });
  const box = boxes.find ?? boxes.question ?? Object.values(boxes)[0];
  box?.focus();
  box?.setSelectionRange?.(box.value.length, box.value.length);
}
