// Modal dialogs, and how a refusal is shown in one.

import { Refusal } from "./api.js";
import { holdingKeys, isBusy } from "./keys.js";
import { button, discard, fill, keyCap, say } from "./widgets.js";

// With a `verb`, the dialog is a form: `save(confirmed)` sends it. Until that succeeds the dialog
// stays open, with all that was typed. `commands` are its own keys.
export function openDialog(title, body, { verb, save, commands = [], wide = false } = {}) {
  const trouble = Object.assign(element("div", "trouble"), { role: "alert" });
  const label = element("span", "", verb);
  const cap = Object.assign(keyCap("Enter"), { ariaHidden: "true" });
  const submit = verb && element("button", "primary", label, cap);
  const cancel = button(verb ? "Cancel" : "Close", () => dialog.close(), "Escape");
  const content = Object.assign(element("div", "content", ...body), { tabIndex: -1 });
  const form = element("form", "", element("h2", "", title), content, trouble, element("div", "buttons", submit, cancel));
  const dialog = Object.assign(element("dialog", wide ? "wide" : "", form), { commands, ariaLabel: title });

  let warned = false;
  function warn(isWarned) {
    warned = isWarned;
    label.textContent = warned ? `${verb} anyway` : verb;
  }
  dialog.refuse = (refusal) => {
    fill(trouble, ...explained(refusal));
    warn(Boolean(refusal.details.consequences));
    say("");
  };
  // A warning is about what was typed when it was given.
  form.oninput = () => {
    if (warned) fill(trouble);
    warn(false);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!verb) return dialog.close();
    if (isBusy()) return;
    holdingKeys(async () => {
      try {
        await save(warned);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        dialog.refuse(error);
        return false;
      }
      dialog.close();
    });
  };
  dialog.onclose = () => discard(dialog);
  document.body.append(dialog);
  dialog.showModal();
  (form.querySelector("[autofocus]") ?? content).focus();
  return dialog;
}

function explained({ message, details }) {
  if (details.consequences) {
    const lines = details.consequences.map((line) => written("li", "", line));
    return [element("b", "", "Not saved yet."), element("ul", "", ...lines)];
  }
  if (details.conflict) {
    const next = "Nothing that you typed is lost. Send it again to apply it to the new version.";
    return [element("b", "", "Not saved: this was changed elsewhere."), details.changes, element("p", "", next)];
  }
  return [element("b", "", "Not saved. "), written("span", "", message)];
}

// For an action with nothing to fill in. A dialog opens only if there is something to decide.
export function attempt(verb, save) {
  if (isBusy()) return;
  holdingKeys(async () => {
    try {
      await save(false);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { consequences, conflict } = error.details;
      if (consequences || conflict) openDialog(verb, [], { verb, save }).refuse(error);
      else say(`Not saved. ${error.message}`, { failed: true });
      return false;
    }
  });
}

// For reading from the server, with keys kept waiting until the result is on the screen.
export const loading = (work) =>
  holdingKeys(async () => {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      say(error.message, { failed: true });
      return false;
    }
  });
