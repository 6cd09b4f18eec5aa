// The prompts and replies that made an item or a dropped draft.

import { get } from "./api.js";
import { loading, openDialog } from "./dialogs.js";
import { counted } from "./widgets.js";

function indented(reply) {
  try {
    return JSON.stringify(JSON.parse(reply), null, 2);
  } catch {
    return reply;
  }
}

const message = (role, text) => element("div", "message", element("b", "", role), written("pre", "", text));

function call(made, place) {
  const tokens = made.input_tokens && `${number(made.input_tokens)} tokens in, ${number(made.output_tokens ?? 0)} out`;
  const about = [made.model, tokens, made.cost && `$${made.cost.toFixed(4)}`].filter(Boolean).join(" · ");
  const summary = element(
    "summary",
    "",
    element("b", "", spoken(made.step)),
    element("small", "", about),
    made.dropped && tag(`dropped: ${made.dropped}`, "rejected"),
  );
  const asked = made.messages.map(({ role, text }) => message(role, text));
  const footage = made.footage && element("p", "note", `Sent with: ${made.footage}`);
  const reply = message("reply", made.reply === null ? "No reply is stored." : indented(made.reply));
  const sides = element("div", "exchange", element("div", "", ...asked, footage), reply);
  return Object.assign(element("details", "call", summary, sides), { open: place === 0 });
}

export const showPrompts = (title, query) =>
  loading(async () => {
    const { calls, note } = await get("prompts", query);
    const count = calls.length ? `${counted(calls.length, "call")}, oldest first.` : !note && "No model call is stored for this.";
    const body = [element("p", "muted", count, " ", note), ...calls.map(call)];
    openDialog(`Prompts and replies of ${title}`, body, { wide: true });
  });
