// Sampling steps that were recorded while the examples were written.

import { $, make } from "./dom.js";
import { session } from "./session.js";

const visible = (token) => token.replaceAll("\n", "↵").trim() || "␣";
const share = (value) => (value < 0.001 ? "<0.1%" : `${(100 * value).toFixed(value < 0.1 ? 1 : 0)}%`);

function bar(value, full, label) {
  const cell = make("td", {}, make("span", { className: "amount" }), label);
  cell.style.setProperty("--share", Math.min(value / full, 1));
  return cell;
}

function draw() {
  const scheme = $("how").querySelector("[name=step-scheme]:checked").value;
  const steps = session.opening.steps[scheme];
  const { before, token, clusters } = steps[$("step").value];
  const isPaper = scheme === "paper";
  const titles = ["Cluster", "Its tokens, with Q", "Mass Qf", ...(isPaper ? ["Capped, P"] : []), "The key's clock E", `Time, E / ${isPaper ? "P" : "Qf"}`];
  const rows = clusters.map(({ name, no_word, tokens, mass, rate, clock, picked }) =>
    make("tr", { className: picked ? "picked" : "" },
      make("th", { scope: "row" }, no_word ? "no word" : name),
      make("td", {}, ...tokens.map(([text, q]) => make("span", { className: "candidate" }, visible(text), make("small", {}, share(q))))),
      name === "overflow" ? make("td") : bar(mass, 1, share(mass)),
      ...(isPaper ? [bar(rate, 1, share(rate))] : []),
      bar(clock, 4, clock.toFixed(3) + (no_word ? " (unkeyed)" : "")),
      make("td", {}, (clock / rate).toFixed(2), picked ? " ← first" : "")));
  $("step-text").replaceChildren(before, make("mark", {}, token));
  $("step-table").replaceChildren(make("thead", {}, make("tr", {}, ...titles.map((title) => make("th", { scope: "col" }, title)))), make("tbody", {}, ...rows));
  const { name, no_word } = clusters.find((cluster) => cluster.picked);
  const pick = name === "overflow" ? "The key picks overflow, so the token comes from the mass above the cap" : no_word ? "Punctuation wins, which carries no mark" : `The key picks cluster ${name}`;
  $("step-outcome").textContent = `${pick}. Ordinary randomness then draws “${visible(token)}”.`;
}

export function startExplainer() {
  const { fine, paper } = session.opening.steps;
  $("step").max = Math.min(fine.length, paper.length) - 1;
  // Open on a step where the key overrules the model's favourite.
  $("step").value = Math.max(0, fine.findIndex(({ clusters }) => clusters.length > 4 && !clusters[0].picked));
  $("how").oninput = draw;
  draw();
}
