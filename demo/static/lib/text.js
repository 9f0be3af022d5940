// Plain functions on text. Offsets are in UTF-16 units.

const LETTERS = "[\\p{L}\\p{M}]{0,60}";

/** As a text box holds it. */
export const plainLines = (text) => text.replace(/\r\n?/g, "\n");
export const splice = (text, from, to, insert) => text.slice(0, from) + insert + text.slice(to);
export const fromCodePoints = (text, offset) => [...text.slice(0, 2 * offset)].slice(0, offset).join("").length;

/** How many characters two texts share at the start, and then at the end. */
export function sharedEnds(before, after) {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (tail < most - head && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The range, widened to whole words. */
export function wholeWords(text, from, to) {
  const before = text.slice(Math.max(from - 60, 0), from).match(new RegExp(`${LETTERS}$`, "u"))[0];
  const after = text.slice(to, to + 60).match(new RegExp(`^${LETTERS}`, "u"))[0];
  return { from: from - before.length, to: to + after.length };
}

export function trimmed(text, from, to) {
  const inside = text.slice(from, to);
  const start = to - inside.trimStart().length;
  return { from: start, to: start + inside.trim().length };
}

export function casedLike(model, word) {
  if (model.length > 1 && model === model.toUpperCase()) return word.toUpperCase();
  return /^\p{Lu}/u.test(model) ? word[0].toUpperCase() + word.slice(1) : word;
}

export function wordPairs(text) {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  return new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`));
}

/** The share of `pairs` that `text` has too. */
export const shareIn = (pairs, text) => (pairs.size ? pairs.intersection(wordPairs(text)).size / pairs.size : 0);

/** The first place in a list of `length` for which `holds`, given that it holds for all after. */
export function firstWhere(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
