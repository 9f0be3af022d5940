// The steps so far, each with its S and τ. Choosing one returns to it.

import { $, make, setText } from "../lib/dom.js";
import { comparison } from "../lib/format.js";
import { returnTo } from "../state/editing.js";
import { current, trail } from "../state/history.js";
import { forgetHistory } from "../state/storage.js";
import { state, watch } from "../state/store.js";

let items = new Map(); // by step. They are kept, so that one has not gone by the time that it is clicked

function item({ step, label }) {
  const parts = [make("span", {}, label), make("span", { className: "small" })];
  return make("li", {}, make("button", { onclick: () => returnTo(step) }, ...parts));
}

function draw(history, fpr, assisted) {
  const steps = trail(history);
  const isSame = steps.length === items.size && steps.every(({ step }) => items.has(step));
  items = new Map(steps.map((document) => [document.step, items.get(document.step) ?? item(document)]));
  for (const { step, outcome } of steps) {
    const button = items.get(step).firstChild;
    const holds = outcome?.fpr === fpr && outcome.assisted === assisted;
    button.ariaCurrent = step === current(state).step ? "step" : null;
    button.className = holds && outcome.watermarked ? "found" : "";
    setText(button.lastChild, holds ? comparison(outcome) : "not checked");
  }
  if (isSame) return;
  $("trail").replaceChildren(...items.values());
  $("trail").scrollLeft = $("trail").scrollWidth;
}

export function startTrail() {
  $("forget").onclick = () => confirm("Forget all earlier texts? That cannot be undone.") && forgetHistory();
  watch(({ history, preferences }) => [history, preferences.fpr, preferences.assisted], draw);
}
