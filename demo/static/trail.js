// Every version of the text, with its S against τ, and the way back to it.

import { call } from "./api.js";
import { $, debounce, figure, make, percent } from "./dom.js";
import { isCurrent, on, session, update } from "./session.js";

const MOST_STEPS = 200;
const steps = [];
let current = null;

const snapshot = ({ text, context, tries, note } = session) => ({ text, context, tries, note });
export const stepWith = (text) => steps.findLast((step) => step.text === text);

/** Make sure that the text in the editor can be returned to. */
export function keepStep() {
  if (session.text && current?.text !== session.text) markStep("Edited");
}

/** Record the text as it is now. `merge` lets typing share a step; `changes` says it grew from the step before. */
export function markStep(label, { merge = false, changes = merge } = {}) {
  const goesOn = merge && current?.merge && current === steps.at(-1);
  const loses = goesOn && session.text.length < current.text.length - 40; // a large deletion gets its own step
  if (!goesOn || loses) {
    current = { label, merge, origin: changes ? (current?.origin ?? current?.text) : undefined };
    steps.push(current);
    if (steps.length > MOST_STEPS) steps.shift();
  }
  Object.assign(current, snapshot());
  if (goesOn && !loses) return;
  if (isCurrent()) settle();
  else draw();
}

const measure = debounce(async (step) => {
  step.kept = await call("kept", { before: step.origin, after: step.text }).catch(() => undefined);
  draw();
}, 300);

function settle() {
  if (!isCurrent() || current?.text !== session.text) return;
  const { score, threshold, chance, watermarked } = session.result;
  Object.assign(current, snapshot(), { outcome: { score, threshold, chance, watermarked } });
  if (current.origin) measure(current);
  draw();
}

function returnTo(step) {
  if (session.job) return;
  keepStep();
  current = step;
  update(snapshot(step));
  draw();
  step.node.firstChild.focus();
}

function draw() {
  for (const step of steps) {
    const { label, outcome, kept } = step;
    const look = JSON.stringify([outcome, kept, step === current]);
    if (look === step.look) continue;
    step.look = look;
    const meter = make("span", { className: `mini ${outcome?.watermarked ? "found" : ""}` });
    if (outcome) meter.style.setProperty("--reach", (outcome.score - outcome.chance) / (outcome.threshold - outcome.chance));
    const changed = kept === undefined ? "" : ` · ${percent(1 - kept)} changed`;
    const figures = outcome ? `S ${figure(outcome.score)} ${outcome.watermarked ? "≥" : "<"} τ ${figure(outcome.threshold)}` : "…";
    step.node ??= make("li", {}, make("button", { onclick: () => returnTo(step), title: "Return to this step. “Changed” counts the original's word pairs that are gone." }));
    step.node.firstChild.ariaCurrent = step === current ? "step" : null;
    step.node.firstChild.replaceChildren(make("span", {}, label + changed), make("span", { className: "row small" }, meter, figures));
  }
  if ($("trail").lastChild === steps.at(-1).node) return;
  $("trail").replaceChildren(...steps.map((step) => step.node));
  $("trail").scrollLeft = $("trail").scrollWidth;
}

export const startTrail = () => on("result", settle);
