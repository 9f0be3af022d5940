// The evidence of the word in focus, and swaps for the word at the caret, inside and outside its cluster.

import { $, make } from "../lib/dom.js";
import { casedLike } from "../lib/text.js";
import { chosenWord, wordInFocus } from "../state/attention.js";
import { result } from "../state/checks.js";
import { replace } from "../state/editing.js";
import { state, watch } from "../state/store.js";

const HINT = "Coloured words are ones that the secret key favoured. Too many to be luck is the watermark.";

function drawFacts(found, word) {
  if (word < 0) return $("word-facts").replaceChildren(HINT);
  const { words, atlas, asked } = found;
  const [kind, replayed] = [words.state[word], words.replayed[word]];
  const facts = [
    kind === "repeat" ? "a repeat, so no new evidence" : `${kind}, evidence ${words.evidence[word]}`,
    replayed !== null && `the key picked ${kind === "overflow" ? "overflow" : `cluster ${replayed}`}`,
    `cluster ${words.cluster[word]}${atlas.is_of_words ? `, in “${atlas.regions[atlas.region[words.point[word]]]}”` : ""}`,
  ];
  const spelling = make("b", {}, asked.text.slice(words.from[word], words.to[word]));
  $("word-facts").replaceChildren(spelling, ["", ...facts.filter(Boolean)].join(" · "));
}

function swap(word) {
  const chosen = chosenWord(state);
  if (chosen) replace(chosen, casedLike(chosen.word, word));
  if (document.activeElement === document.body || $("swaps").contains(document.activeElement)) $("swaps").focus();
}

function drawSwaps(swaps) {
  if (!swaps)
    return $("swaps").replaceChildren(make("span", { className: "small" }, "Click a word to swap it for a synonym."));
  const group = (title, kind, words) => [
    make("span", { className: "small" }, title),
    ...words.map((word) => make("button", { className: `chip ${kind}`, onclick: () => swap(word) }, word)),
  ];
  const title = swaps.mates.length
    ? `Swap “${swaps.word}” inside its cluster`
    : `“${swaps.word}” is alone in its cluster.`;
  $("swaps").replaceChildren(
    ...group(title, "mate", swaps.mates.slice(0, 4)),
    ...group("Outside", "outsider", swaps.outsiders),
  );
}

export function startWord() {
  watch((state) => [result(state), wordInFocus(state)], drawFacts);
  watch((state) => [state.swaps?.word === chosenWord(state)?.word ? state.swaps : null], drawSwaps);
}
