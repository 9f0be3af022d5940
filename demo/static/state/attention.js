// Actions that change only what the visitor is looking at: a word, a sentence, a passage, a place on the map.

import { pause } from "../lib/dom.js";
import { firstWhere, trimmed, wholeWords } from "../lib/text.js";
import { recentResult, result } from "./checks.js";
import { amended, current, shown } from "./history.js";
import { askMap } from "./server.js";
import { state, update, watch } from "./store.js";

const SENTENCE_WORDS = [6, 45];

export const select = (selection) => update({ selection });
export const pointAt = (pointed) => pointed !== state.pointed && update({ pointed });
export const reveal = (from, to) => update({ reveal: { from, to } });

/** The place in a result's `words` of the one at an offset, or -1. */
export function wordAt({ words }, offset) {
  const word = firstWhere(words.to.length, (at) => words.to[at] > offset);
  return words.from[word] <= offset ? word : -1;
}

/** The word at the caret, which is the one that swaps are offered for. */
export function chosenWord(state) {
  const { text } = shown(state);
  const range = state.selection && !state.job && wholeWords(text, state.selection.from, state.selection.to);
  const word = range ? text.slice(range.from, range.to) : "";
  return /^[\p{L}\p{M}]{1,60}$/u.test(word) ? { ...range, word } : null;
}

/** The word under the pointer or else at the caret, as a place in the result's `words`, or -1. */
export function wordInFocus(state) {
  const [found, offset] = [result(state), state.pointed ?? chosenWord(state)?.from];
  return found && offset !== undefined ? wordAt(found, offset) : -1;
}

export const lookUp = ({ asked, settings }, word) =>
  askMap("word", { settings: asked.settings, map: settings.map, word });

export function choosePlace(place) {
  const found = result(state);
  const first = found && place ? found.words.cluster.indexOf(place.cluster) : -1;
  update({ place: place && { ...place, map: recentResult(state)?.settings.map } });
  if (first >= 0) reveal(found.words.from[first], found.words.to[first]);
}

export const chosenPlace = (state) => (state.place?.map === recentResult(state)?.settings.map ? state.place : null);

/** Offer the sentence with the most evidence for rewording; each time after, the next. */
export function offerSentence() {
  const [found, { text, guide }] = [result(state), current(state)];
  if (!found || state.job) return;
  const { to: ends, evidence } = found.words;
  const sentences = [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(text.slice(0, 100_000))].map(
    ({ index, segment }) => {
      const [first, last] = [index, index + segment.length].map((end) =>
        firstWhere(ends.length, (at) => ends[at] > end),
      );
      const sum = evidence.slice(first, last).reduce((total, own) => total + own, 0);
      const fits = last - first >= SENTENCE_WORDS[0] && last - first <= SENTENCE_WORDS[1];
      return {
        ...trimmed(text, index, index + segment.length),
        words: last - first,
        worth: fits ? sum / (last - first) : -1,
      };
    },
  );
  const ranked = sentences.filter(({ words }) => words).sort((first, second) => second.worth - first.worth);
  if (!ranked.length) return;
  const turn = guide ? (guide.turn + 1) % ranked.length : 0;
  const { from, to } = ranked[turn];
  update({
    history: amended(state.history, { guide: { from, to, turn, original: text.slice(from, to) } }),
    reveal: { from, to },
  });
}

export const closePane = () => update({ history: amended(state.history, { guide: null, review: null }) });

export function startSwaps() {
  watch(
    (state) => [chosenWord(state)?.word, recentResult(state)?.settings.map],
    async (word, map) => {
      if (!word || !map) return;
      await pause(150); // not for each letter that is typed
      const found = recentResult(state);
      const near = found && chosenWord(state)?.word === word && (await lookUp(found, word).catch(() => null));
      if (near && chosenWord(state)?.word === word) update({ swaps: { ...near, word, map } });
    },
  );
}
