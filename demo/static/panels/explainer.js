// Sampling steps that were recorded while the examples were written.

import { $, make } from "../lib/dom.js";
import { state } from "../state/store.js";

const visible = (token) => token.replaceAll("\n", "↵").trim() || "␣";
const share = (value) => (value < 0.001 ? "<0.1%" : `${(100 * value).toFixed(value < 0.1 ? 1 : 0)}%`);

function bar(value, full, label) {
  const cell = make("td", {}, make("span", { className: "amount" }), label);
  cell.style.setProperty("--share", Math.min(value / full, 1));
  return cell;
}

function row({ name, no_word, tokens, mass, rate, clock, picked }, isCapped) {
  const candidates = tokens.map(([text, q]) =>
    make("span", { className: "candidate" }, visible(text), make("small", {}, share(q))),
  );
  return make(
    "tr",
    { className: picked ? "picked" : "" },
    make("th", { scope: "row" }, name),
    make("td", {}, ...candidates),
    name === "overflow" ? make("td") : bar(mass, 1, share(mass)),
    isCapped && bar(rate, 1, share(rate)),
    bar(clock, 4, clock.toFixed(3) + (no_word ? " (unkeyed)" : "")),
    make("td", {}, (clock / rate).toFixed(2), picked && " ← first"),
  );
}

function outcome({ name, no_word }) {
  if (name === "overflow") return "The key picks overflow, so the token comes from the mass above the cap";
  return no_word ? "Punctuation wins, which carries no mark" : `The key picks cluster ${name}`;
}

function draw() {
  const steps = state.opening.steps[$("step-scheme").value];
  const { before, token, clusters } = steps[$("step").value];
  const isCapped = steps.some((step) => step.clusters.some(({ name }) => name === "overflow"));
  const titles = [
    "Cluster",
    "Its tokens, with Q",
    "Mass Qf",
    isCapped && "Capped, P",
    "The key's clock E",
    `Time, E / ${isCapped ? "P" : "Qf"}`,
  ];
  const head = make("tr", {}, ...titles.map((title) => title && make("th", { scope: "col" }, title)));
  $("step-text").replaceChildren(before, make("mark", {}, token));
  $("step-table").replaceChildren(
    make("thead", {}, head),
    make("tbody", {}, ...clusters.map((own) => row(own, isCapped))),
  );
  $("step-outcome").textContent =
    `${outcome(clusters.find(({ picked }) => picked))}. Ordinary randomness then draws “${visible(token)}”.`;
}

export function startExplainer() {
  const recorded = Object.values(state.opening.steps);
  $("step-scheme").append(...Object.keys(state.opening.steps).map((scheme) => make("option", {}, scheme)));
  $("step").max = Math.min(...recorded.map(({ length }) => length)) - 1;
  // Open on a step where the key overrules the model's favourite.
  $("step").value = Math.max(
    0,
    recorded[0].findIndex(({ clusters }) => clusters.length > 4 && !clusters[0].picked),
  );
  $("how").oninput = draw;
  draw();
}
