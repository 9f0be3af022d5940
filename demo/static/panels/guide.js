// Rewording by hand: an invitation, a box for one sentence, and what each changed word did to S.

import { $, make, setText, setValue } from "../lib/dom.js";
import { percent, signed } from "../lib/format.js";
import { closePane, offerSentence } from "../state/attention.js";
import { result, rewording } from "../state/checks.js";
import { reword } from "../state/editing.js";
import { shown } from "../state/history.js";
import { watch } from "../state/store.js";

const INVITATION = "Can you say it differently and lose the mark?";
const OUTCOMES = {
  stayed: "stayed in its cluster",
  left: "left its cluster",
  moved: "moved",
  added: "added",
  removed: "removed",
};

function change({ before, after, outcome, gain }) {
  const words = before && after && outcome !== "moved" ? `${before} → ${after}` : (after ?? before);
  return make(
    "li",
    { className: `change ${outcome}` },
    make("b", {}, words),
    ` ${OUTCOMES[outcome]}, S ${signed(gain)}`,
  );
}

function drawChanges(compared, isChanged) {
  const waiting = isChanged ? "" : INVITATION;
  const summary =
    compared &&
    `S went from ${compared.was.toFixed(1)} to ${compared.now.toFixed(1)}; ${percent(compared.kept)} of word pairs are kept.`;
  const changes = compared?.changes.map(change) ?? [];
  if (changes.length && Math.abs(compared.elsewhere) >= 0.05) {
    const title = "A word's evidence can depend on the word before it, and on whether its cluster came earlier.";
    changes.push(make("li", { className: "change", title }, `other words, S ${signed(compared.elsewhere)}`));
  }
  setText($("rewording-summary"), summary ?? waiting);
  $("changes").replaceChildren(...changes);
}

function drawSentence(guide, text) {
  $("sentence").hidden = $("close-guide").hidden = !guide;
  setText($("offer-sentence"), guide ? "Another sentence" : "Reword a sentence");
  if (!guide) return;
  setText($("original-sentence"), guide.original);
  setValue($("wording"), text.slice(guide.from, guide.to));
}

export function startGuide() {
  $("offer-sentence").onclick = () => {
    offerSentence();
    $("wording").focus();
  };
  $("close-guide").onclick = closePane;
  $("wording").oninput = ({ isComposing }) => reword($("wording").value, isComposing);
  watch((state) => [shown(state).guide, shown(state).text], drawSentence);
  watch((state) => [rewording(state), Boolean(shown(state).baseline)], drawChanges);
  watch(
    (state) => [Boolean(state.job), result(state)],
    (isBusy, found) => {
      if (isBusy || found) $("offer-sentence").disabled = isBusy || !found.scored;
      $("wording").readOnly = isBusy;
    },
  );
}
