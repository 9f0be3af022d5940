// The comparison's columns.

import { $, make, setValue } from "../lib/dom.js";
import { basis, comparison, toneOf } from "../lib/format.js";
import { markedUp } from "../lib/marked-up.js";
import { setPrompt, ways, writeAll } from "../state/comparison.js";
import { state, watch } from "../state/store.js";

function fill(card, title, column = {}) {
  const { text = "", status, failure, result, original, attack } = column;
  const figures =
    result &&
    (attack ? `Before: ${comparison(original)}. After ${attack}: ${comparison(result)}.` : `${comparison(result)}.`);
  card.dataset.tone = result ? toneOf(result) : "short";
  card.replaceChildren(
    make("h3", {}, title),
    make("p", { className: "outcome" }, status || result?.verdict || (text ? "Not checked" : "Not written")),
    make("p", {}, failure || figures),
    result ? markedUp(result) : make("div", { className: "passage", dir: "auto" }, text),
    make("p", { className: "small" }, result && `${basis(result, state.opening)} False alarms: ${result.fpr}.`),
  );
}

export function startCompare() {
  $("compare-prompt").oninput = () => setPrompt($("compare-prompt").value);
  $("compare-form").onsubmit = (event) => {
    event.preventDefault();
    writeAll();
  };
  $("compare-stop").onclick = () => state.comparison.stop?.();
  ways().forEach(({ title }, at) => {
    const card = $("columns").appendChild(make("section", { className: "card" }));
    watch(
      ({ comparison }) => [comparison.columns[at]],
      (column) => fill(card, title, column),
    );
  });
  watch(
    ({ comparison }) => [
      comparison.prompt,
      Boolean(comparison.stop),
      comparison.columns.some(({ original }) => original),
    ],
    (prompt, isBusy, isWritten) => {
      setValue($("compare-prompt"), prompt);
      $("compare-go").disabled = isBusy;
      $("compare-stop").disabled = !isBusy;
      $("compare-attacks").disabled = isBusy || !isWritten;
    },
  );
}
