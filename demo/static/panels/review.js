// The changes that marked the visitor's own text, as a diff in which each can be rejected.

import { $, make, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { closePane } from "../state/attention.js";
import { shown } from "../state/history.js";
import { decide } from "../state/jobs.js";
import { watch } from "../state/store.js";

const CONTEXT = 45; // characters

function row(original, { from, to, after }, at) {
  const box = make("input", { type: "checkbox", onchange: () => decide(at, box.checked) });
  const before = original.slice(Math.max(from - CONTEXT, 0), from).replace(/^\S*/, from > CONTEXT ? "…" : "$&");
  const rest = original.slice(to, to + CONTEXT).replace(/\s\S*$/, " …");
  const diff = make("span", {}, before, make("del", {}, original.slice(from, to)), " ", make("ins", {}, after), rest);
  return make("li", {}, make("label", {}, box, diff));
}

export function startReview() {
  $("close-review").onclick = closePane;
  watch(
    (state) => [shown(state).review && shown(state).step],
    () => $("diff").replaceChildren(),
  );
  watch(
    (state) => [shown(state).review, Boolean(state.job)],
    (review, isBusy) => {
      $("review").hidden = !review;
      $("guide").hidden = Boolean(review);
      if (!review) return;
      const { original, changes } = review;
      if (!$("diff").childElementCount) $("diff").append(...changes.map((change, at) => row(original, change, at)));
      $("diff")
        .querySelectorAll("input")
        .forEach((box, at) => {
          Object.assign(box, { checked: changes[at].isAccepted, disabled: isBusy });
        });
      const accepted = changes.filter((change) => change.isAccepted).length;
      setText(
        $("review-summary"),
        `${accepted} of ${count(changes.length, "change")} accepted. Untick any that alters the meaning.`,
      );
    },
  );
}
