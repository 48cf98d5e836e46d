// The OpenAPI description as a page, with a button to try each route.

import { html } from "../dom.js";

const { paths } = await (await fetch("../openapi.json")).json();

for (const [path, methods] of Object.entries(paths)) {
  for (const [method, route] of Object.entries(methods)) {
    document.body.append(describe(method.toUpperCase(), path, route));
  }
}

function describe(method, path, { description, parameters = [], requestBody, responses }) {
  const body = requestBody?.content["application/json"];
  const inputs = parameters.map(({ name }) => html("input", { type: "text", name }));
  const example = body && html("textarea", { rows: 4, ariaLabel: "Body" }, JSON.stringify(body.example));
  const reply = html("pre", { ariaLive: "polite" });
  let latest = 0; // only the reply to the request on show may stand beside it

  function clear() {
    reply.textContent = "";
    return (latest += 1);
  }

  async function send() {
    const request = clear();
    const given = inputs.filter((input) => input.value).map(({ name, value }) => [name, value]);
    const text = await fetch(`..${path}?${new URLSearchParams(given)}`, { method, body: example?.value })
      .then(async (response) => `${response.status}\n${JSON.stringify(await response.json(), null, 2)}`)
      .catch(() => "The server does not answer. Is domino-env serve still running?");
    if (request === latest) reply.textContent = text;
  }

  return html(
    "section",
    { oninput: clear },
    html("h2", {}, `${method} ${path}`),
    html("p", {}, description),
    ...(body ? [html("h3", {}, "Body"), glossary(body.schema.properties)] : []),
    html("h3", {}, "Replies"),
    glossary(responses),
    ...parameters.map((each, at) => html("label", {}, `${each.name} `, inputs[at], ` ${each.description}`)),
    example ?? "",
    html("button", { className: "primary", onclick: send }, "Send"),
    reply,
  );
}

function glossary(entries) {
  const rows = Object.entries(entries).flatMap(([name, { description }]) => [
    html("dt", {}, name),
    html("dd", {}, description),
  ]);
  return html("dl", {}, ...rows);
}
