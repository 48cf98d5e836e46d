// What has gone wrong. A message stays until its cause is put right, or the person dismisses it.

import { $, html } from "./dom.js";

const shown = new Map();

/** Show `message`, in place of any other about the same `subject`. */
export function showProblem(subject, message) {
  if (shown.get(subject)?.firstChild.textContent === message) return;
  clearProblems(subject);
  const dismiss = html("button", { ariaLabel: "Dismiss", onclick: () => clearProblems(subject) }, "×");
  shown.set(subject, $("problems").appendChild(html("p", {}, html("span", {}, message), dismiss)));
}

export function clearProblems(...subjects) {
  for (const subject of subjects) {
    shown.get(subject)?.remove();
    shown.delete(subject);
  }
}
