// The keyboard. Keys that are pressed while an action is being saved wait their turn, so that fast
// typing loses nothing and never lands on the wrong row.

let commands = () => [];
let waiting = [];
let busy = 0;

export const topDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1);
export const isBusy = () => busy > 0;

// A dialog that has just closed keeps the focus until the browser next paints.
const inFocus = () => (document.activeElement.closest("dialog:not([open])") ? document.body : document.activeElement);

const isText = (node) => node.matches("textarea, input:not([type=checkbox], [type=radio])");

// On a layout without Latin letters, a key counts as the one in its place on a US keyboard.
function nameOf({ key, code, shiftKey }) {
  if (/^[a-z0-9?/]$/i.test(key)) return key.toLowerCase();
  if (/^(Key|Digit)/.test(code)) return code.at(-1).toLowerCase();
  if (code === "Slash") return shiftKey ? "?" : "/";
  return key;
}

// Runs `work`, and keeps keys waiting meanwhile. If it gives false, they were typed for a screen
// that never came, and are let go.
export async function holdingKeys(work) {
  busy += 1;
  document.body.ariaBusy = "true";
  let succeeded = false;
  try {
    succeeded = (await work()) !== false;
  } finally {
    busy -= 1;
    if (!succeeded && waiting.length) {
      waiting = [];
      const notice = topDialog()?.querySelector(".trouble") ?? byId("status");
      notice.append(" The keys that you pressed meanwhile were ignored.");
    }
    while (!busy && waiting.length) replay(waiting.shift());
    if (!busy) document.body.ariaBusy = null;
  }
}

// Whether the key was one of ours.
function handle(event) {
  const focused = inFocus();
  const dialog = topDialog();
  const chord = event.ctrlKey || event.metaKey;
  if (dialog && event.key === "Enter") {
    const isNewLine = focused.matches(".lines") || (event.shiftKey && isText(focused));
    if (!chord && (isNewLine || focused.matches("button, summary"))) return false;
    if (!event.repeat) dialog.querySelector("form").requestSubmit();
    return true;
  }
  if (!dialog && focused.closest("#filters") && ["Enter", "Escape"].includes(event.key)) {
    focused.form.requestSubmit();
    return true;
  }
  if (chord || event.altKey || isText(focused) || focused.matches("select")) return false;
  if (event.key === " " && focused.matches("button, input, summary, video")) return false;

  const name = nameOf(event);
  const command = (dialog ? dialog.commands : commands()).find(({ keys }) => keys.includes(name));
  if (command && (command.repeats || !event.repeat)) command.run(name);
  else if (!command && event.key.length === 1) dialog?.querySelector(".takes-typing")?.focus();
  return Boolean(command);
}

// The browser did nothing for a key that had to wait, so this does what it would have done.
function replay(event) {
  if (handle(event)) return;
  const focused = inFocus();
  if (event.key === "Escape") topDialog()?.close();
  else if (event.key === "Tab") moveFocus(event.shiftKey ? -1 : 1);
  else if (isText(focused)) type(focused, event);
  else if (focused.matches("select")) choose(focused, event);
  else if (focused.matches("button") && ["Enter", " "].includes(event.key)) focused.click();
}

function choose(menu, { key }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const named = [...menu.options].find(({ text }) => text[0].toLowerCase() === key.toLowerCase());
  const option = step ? menu.options[menu.selectedIndex + step] : named;
  if (!option) return;
  option.selected = true;
  for (const name of ["input", "change"]) menu.dispatchEvent(new Event(name, { bubbles: true }));
}

function moveFocus(by) {
  const all = (topDialog() ?? document).querySelectorAll("a, button, input, select, textarea, summary, [tabindex]");
  const stops = [...all].filter((node) => node.tabIndex >= 0 && !node.disabled && node.checkVisibility());
  const next = stops[stops.indexOf(inFocus()) + by];
  next?.focus();
}

function type(box, { key, ctrlKey, metaKey }) {
  const [start, end] = [box.selectionStart, box.selectionEnd];
  if (ctrlKey || metaKey) {
    if (key === "a") box.select();
    return;
  }
  if (key === "Backspace") box.setRangeText("", start === end ? Math.max(0, start - 1) : start, end, "end");
  else if (key === "Enter") box.setRangeText("\n", start, end, "end");
  else if ([...key].length === 1) box.setRangeText(key, start, end, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

const isTheBrowsers = (event) =>
  /^F\d/.test(event.key) || ((event.ctrlKey || event.metaKey) && !["a", "Enter"].includes(event.key));

// `current` gives the commands of the screen that is shown: { keys, run, repeats }.
export function listen(current) {
  commands = current;
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    if (busy && !isTheBrowsers(event)) {
      if (!event.repeat && event.key !== "Shift") waiting.push(event);
      event.preventDefault();
    } else if (!busy && handle(event)) {
      event.preventDefault();
    }
  });
}
