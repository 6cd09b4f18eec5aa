// Requests to the server. Addresses are relative, since the link's token is part of the path.

// `details` is the server's reply, which may name `consequences` or a `conflict`.
export class Refusal extends Error {
  constructor(message, details = {}) {
    super(message);
    this.details = details;
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    byId("offline").hidden = false;
    throw new Refusal("The server does not answer.");
  }
  byId("offline").hidden = true;
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(reply?.error ?? `The server answered with status ${response.status}.`, reply ?? {});
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
