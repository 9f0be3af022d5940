// The card for the word under the pointer or the caret: its evidence, and swaps inside and outside its cluster.

import { call } from "./api.js";
import { $, debounce, make, sharedEnds } from "./dom.js";
import { replaceRange } from "./editor.js";
import { colourOf } from "./highlights.js";
import { emit, isCurrent, on, say, session, withKey } from "./session.js";
import { keepStep, markStep } from "./trail.js";

const HINT = "Coloured words are ones that the secret key favoured. Too many of them to be luck is the watermark.";
const WORD = /\p{L}[\p{L}\p{M}]*/gu;
const neighbours = new Map();
let hovered = null;
let shown;

const spelling = (result, token) => result.text.slice(token.from, token.to).trim();

function atCaret() {
  const box = $("text");
  if (!session.result || session.job || !box.dataset.touched || box.selectionEnd - box.selectionStart > 30) return null;
  const near = session.result.tokens.filter((token) => token.cluster >= 0 && token.from <= box.selectionStart && box.selectionStart <= token.to);
  return near.find((token) => token.point >= 0) ?? near[0] ?? null;
}

function facts(result, token) {
  const cluster = result.scheme === "paper" ? `cluster ${token.cluster}` : `cluster ${token.cluster}, in “${result.atlas.regions[result.atlas.region[token.point]]}”`;
  const replayed = token.replayed === null ? "" : ` · replayed ζ̂ = ${token.state === "overflow" ? "overflow" : token.replayed}`;
  const evidence = token.state === "repeat" ? "a repeat, so no new evidence" : `${token.state}, evidence ${+token.evidence.toFixed(2)}`;
  return ` · ${evidence}${replayed} · ${cluster}`;
}

function swap(token, word) {
  if (!isCurrent() || session.job) return;
  const start = token.to - session.text.slice(token.from, token.to).trimStart().length;
  const old = [...session.text.matchAll(WORD)].find((found) => found.index + found[0].length > start);
  const isShout = old[0].length > 1 && old[0] === old[0].toUpperCase();
  const cased = isShout ? word.toUpperCase() : /^\p{Lu}/u.test(old[0]) ? word[0].toUpperCase() + word.slice(1) : word;
  keepStep();
  replaceRange(old.index, old.index + old[0].length, cased);
  markStep(`→ ${cased}`, { changes: true });
}

const offerSwaps = debounce(async (result, token) => {
  const name = `${result.settings.map} ${token.id}`;
  if (!neighbours.has(name)) neighbours.set(name, await call("word", { word: spelling(result, token), context: withKey(result.context), map: result.settings.map }).catch(() => null));
  if (shown !== token || !neighbours.get(name)) return;
  const { mates, outsiders } = neighbours.get(name);
  const group = (title, kind, words) => [make("span", { className: "label" }, title), ...words.map((word) => make("button", { className: `chip ${kind}`, onclick: () => swap(token, word) }, word))];
  $("word-swaps").style.setProperty("--hue", colourOf(result, token));
  $("word-swaps").replaceChildren(...group(mates.length ? "Same cluster" : "Alone in its cluster.", "mate", mates.slice(0, 4)), ...group("Outside", "outsider", outsiders));
}, 70);

function refresh(byMouse) {
  const token = hovered ?? atCaret();
  if (token === shown) return;
  shown = token;
  emit("focus-token", { token, byMouse });
  $("word-swaps").replaceChildren(token ? "" : make("span", { className: "small" }, "Point at a word to see its evidence. Click it to swap it for a synonym."));
  if (!token) return $("word-facts").replaceChildren(HINT);
  $("word-facts").replaceChildren(make("b", {}, spelling(session.result, token) || "(space)"), facts(session.result, token));
  if (token.point >= 0) offerSwaps(session.result, token);
}

/** The one word in which two results differ, as its tokens before and after; else null. */
function changedWord(before, after) {
  if (before.settings.map !== after.settings.map) return null;
  const [head, tail] = sharedEnds(before.text, after.text);
  const from = head - before.text.slice(Math.max(head - 60, 0), head).match(/\p{L}*$/u)[0].length;
  const rest = before.text.slice(before.text.length - tail).match(/^\p{L}*/u)[0].length;
  const pair = [before, after].map((result) => ({ word: result.text.slice(from, result.text.length - tail + rest), token: result.tokens.find((token) => token.to > from) }));
  return /^\p{L}+$/u.test(pair[0].word) && /^\p{L}*$/u.test(pair[1].word) ? pair : null;
}

export function startWords() {
  let [baseline, previous] = [null, null];
  on("result", (result) => {
    // The baseline stays put while one word is being retyped.
    let pair = baseline && changedWord(baseline, result);
    if (!pair && previous) pair = changedWord((baseline = previous), result);
    previous = result;
    hovered = null;
    refresh(false);
    if (session.job) return;
    const [old, fresh] = pair ?? [];
    if (!fresh?.word || old.word === fresh.word) return say();
    const outcome = old.token.cluster === fresh.token.cluster ? "stayed in the cluster" : "left the cluster";
    say(`“${old.word}” → “${fresh.word}” ${outcome}: evidence ${+old.token.evidence.toFixed(1)} → ${+fresh.token.evidence.toFixed(1)}`);
  });
  on("hover", (token) => {
    hovered = token;
    refresh(true);
  });
  on("context", () => delete $("text").dataset.touched);
  for (const name of ["click", "keyup"]) {
    $("text").addEventListener(name, () => {
      $("text").dataset.touched = true;
      if (name === "keyup") hovered = null;
      if (isCurrent()) refresh(name === "click");
    });
  }
  refresh(false);
}
