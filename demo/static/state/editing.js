// Actions that change the text with no model: typing, pasting, files, examples, undo and redo.

import { call } from "../lib/http.js";
import { plainLines, sharedEnds, shareIn, splice, wordPairs } from "../lib/text.js";
import { commit, current, derived, newStep, trail } from "./history.js";
import { distinct, preferredKey, preferredSettings, settingsFor } from "./settings.js";
import { attempt, state, update } from "./store.js";

const TYPING_PAUSE = 1000;
const EDITED = "Edited";
let typed = { at: 0, place: -1 }; // the last keystroke, and where in the history it went

/** An empty document, with the key and settings for new text. */
export function blank(label, origin = { note: "" }) {
  const settings = preferredSettings(state);
  return { text: "", key: preferredKey(state), settings, alternatives: [], tries: 1, origin, step: newStep(), label };
}

/** Text from elsewhere. If it was marked here, its key and settings are known; else each likely setting is tried. */
function arrival(text, label, file = "") {
  const pairs = wordPairs(text.slice(0, 20_000));
  const isSource = (earlier) => earlier.origin.isKnown && pairs.size > 5 && shareIn(pairs, earlier.text) > 0.6;
  const source = trail(state.history).findLast(isSource);
  if (source) {
    const note = `${file || "This"} is text from earlier here, so it has the key and settings that it had then.`;
    return derived(source, label, { text, origin: { note, file, isKnown: true } });
  }
  const document = blank(label, { note: file, file });
  const likely = [document.settings, settingsFor(state.opening.scheme), ...state.preferences.remembered];
  const alternatives = text.length > 40 ? distinct(likely).slice(1) : [];
  return { ...document, text, alternatives, tries: 1 + alternatives.length };
}

/** The next document in a run of edits by hand, which shares one step of the trail and one baseline. */
export function edited(text, changes) {
  const before = current(state);
  const goesOn = before.label === EDITED && trail(state.history).at(-1) === before;
  const run = goesOn ? { step: before.step, baseline: before.baseline } : { baseline: before.text };
  return derived(before, EDITED, { text, ...run, ...changes });
}

function keystroke(document, isComposing, selection) {
  const { history } = state;
  const isLast = typed.place === history.at && history.at === history.documents.length - 1;
  const merge =
    isLast && current(state).step === document.step && (isComposing || Date.now() - typed.at < TYPING_PAUSE);
  commit(document, { merge, selection });
  typed = { at: Date.now(), place: state.history.at };
}

function isUnrelated(before, after) {
  const [shorter, longer] = before.length < after.length ? [before, after] : [after, before];
  return wordPairs(shorter).size
    ? shareIn(wordPairs(shorter), longer) <= 0.25
    : !longer.includes(shorter.trim() || "\0");
}

/** The text box now holds `text`. */
export function type(text, selection, { isComposing, isPasted }) {
  const before = current(state).text;
  if (state.job || text === before) return;
  const [head, tail] = sharedEnds(before, text);
  const [removed, added] = [before.length - head - tail, text.length - head - tail];
  const isSmall = !isPasted && (added < 3 || isComposing) && removed < 40;
  if (isSmall && before) return keystroke(edited(text), isComposing, selection);
  if (isUnrelated(before, text)) {
    const isTyped = text && !isPasted && (added < 3 || isComposing);
    if (isTyped) return keystroke({ ...blank(EDITED), text }, false, selection);
    commit(arrival(text, text ? "Pasted" : "Cleared"), { selection });
  } else {
    commit(edited(text), { selection });
  }
  typed.place = -1;
}

export function replace({ from, to }, insert) {
  if (state.job) return;
  const selection = { from: from + insert.length, to: from + insert.length };
  commit(edited(splice(current(state).text, from, to, insert)), { selection });
  typed.place = -1;
}

/** The guide's box now holds this wording of its sentence. */
export function reword(wording, isComposing) {
  const { text, guide } = current(state);
  if (state.job || !guide) return;
  const changes = { guide: { ...guide, to: guide.from + wording.length } };
  keystroke(edited(splice(text, guide.from, guide.to, wording), changes), isComposing, null);
}

export function clear() {
  if (!state.job && current(state).text) commit(blank("Cleared"));
}

export function showExample({ name, text, scheme, note }) {
  const settings = { ...settingsFor(scheme), example: true };
  const document = { ...blank(name, { note, isKnown: true }), text, key: state.opening.demo_key, settings };
  if (!state.job) commit(document, { reveal: { from: 0, to: 0 } });
}

export const openFile = attempt(async (file) => {
  const { file: limit } = state.opening.limits;
  if (state.job) throw new Error("The model is still at work. Wait for it, or press Stop.");
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit / 1e6} MB. Use “pasa detect”.`);
  update({ job: { activity: `Reading ${file.name}…` }, notice: "" });
  const reading = call(`page/file?name=${encodeURIComponent(file.name.toWellFormed())}`, file);
  const { text } = await reading.finally(() => update({ job: null }));
  if (!text.trim()) throw new Error(`${file.name} holds no text.`);
  commit(arrival(plainLines(text), "File", file.name), { reveal: { from: 0, to: 0 } });
});

function travel(steps) {
  const { documents, at } = state.history;
  if (state.job || !documents[at + steps]) return;
  const [before, after] = [documents[at].text, documents[at + steps].text];
  const [head, tail] = sharedEnds(before, after);
  const selection = { from: after.length - tail, to: after.length - tail };
  typed.place = -1;
  update({ history: { documents, at: at + steps }, selection, reveal: { from: head, to: head }, notice: "" });
}

export const undo = () => travel(-1);
export const redo = () => travel(1);

/** Going back to a step is a change like any other, so what came after it stays in the trail. */
export function returnTo(step) {
  const document = trail(state.history).find((own) => own.step === step);
  if (state.job || !document || document === current(state)) return;
  commit(document);
}
