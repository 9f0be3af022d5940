// One-click attacks: on the editor's text or selection, and on all columns of the comparison.

import { $, make, setText, setValue } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { attackAll } from "../state/comparison.js";
import { current } from "../state/history.js";
import { attack, target } from "../state/jobs.js";
import { prefer } from "../state/preferences.js";
import { state, watch } from "../state/store.js";

const ATTACKS = {
  paraphrase: ["Paraphrase", "A model rewrites it. The strength is how hard it avoids copying"],
  replace: ["Replace", "A model puts other words in that share of places"],
  synonyms: ["Synonyms", "Swap that share of the words that a thesaurus knows"],
  translate: ["Translate", "Translate that share of the sentences into French and back"],
  delete: ["Delete", "Delete that share of the words"],
  shuffle: ["Shuffle", "Move that share of the sentences, and at least two"],
  bury: ["Bury", "Surround it with human text: at 50%, four times as much"],
};

function buttons(action) {
  return Object.entries(ATTACKS).map(([name, [label, title]]) => {
    const onclick = () => action(name, `${label} ${percent(state.preferences.strength)}`);
    return make("button", { title, onclick }, label);
  });
}

function scope(state) {
  const { from, to, isPart } = target(state);
  return isPart
    ? `Attack ${count(current(state).text.slice(from, to).split(/\s+/).length, "selected word")}`
    : "Attack it";
}

export function startAttacks() {
  $("attacks").append(...buttons(attack));
  $("compare-attacks").append(...buttons(attackAll));
  for (const label of document.querySelectorAll(".strength")) {
    const [slider, shown] = label.children;
    slider.oninput = () => prefer({ strength: slider.value / 100 });
    watch(
      ({ preferences }) => [preferences.strength],
      (strength) => {
        setValue(slider, Math.round(100 * strength));
        setText(shown, percent(strength));
      },
    );
  }
  watch(
    (state) => [scope(state)],
    (title) => setText($("attack-scope"), title),
  );
}
