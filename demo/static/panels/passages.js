// Steps through the marked passages of a longer text.

import { $, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { reveal } from "../state/attention.js";
import { result } from "../state/checks.js";
import { current } from "../state/history.js";
import { state, watch } from "../state/store.js";

const passages = () => result(state)?.passages ?? [];
const place = () => passages().findIndex(([from, to]) => from === state.reveal?.from && to === state.reveal.to);

function step(by) {
  const all = passages();
  if (all.length) reveal(...all.at(place() < 0 ? Math.min(by, 0) : (place() + by) % all.length));
}

export function startPassages() {
  $("previous-passage").onclick = () => step(-1);
  $("next-passage").onclick = () => step(1);
  let visited = null;
  watch(
    (state) => [result(state), state.reveal],
    (found) => {
      const { length } = passages();
      $("passages").hidden = !length;
      setText(
        $("passage-number"),
        place() < 0 ? count(length, "marked passage") : `Passage ${place() + 1} of ${length}`,
      );
      if (!found || state.job || visited === current(state).step) return;
      visited = current(state).step;
      if (current(state).label !== "Edited") queueMicrotask(() => step(1));
    },
  );
}
