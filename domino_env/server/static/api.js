// Talking to the server.

/** The reply's JSON. A refusal throws an error that has the server's words and `status`. */
export async function call(method, path, body) {
  const payload = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, { method, body: payload }).catch(() => {
    throw new Error("The server does not answer. Is domino-env serve still running?");
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

/** The bots, the presets, the rules' options and the faces of the tiles. */
export const catalogue = await call("GET", "setup");
