// Documents, and their history. A document never changes: an edit makes a new one.
//
// { text, key, settings,
//   alternatives, tries,     other settings that it may have been marked with, and how many were tried in all
//   origin,                  { note, file, isKnown }, the last if this page knows what it was marked with
//   step, label,             its entry in the trail, which a run of keystrokes shares
//   baseline, guide, review, faintness, outcome }     what its panels show; an edit drops these

import { state, update } from "./store.js";

const MOST_DOCUMENTS = 300;
const MOST_CHARACTERS = 20_000_000;
const TRAIL = 30;

export const current = ({ history }) => history.documents[history.at];
export const shown = (state) => state.job?.draft ?? current(state);
export const newStep = () => `${Date.now()} ${Math.random()}`;

export function derived({ text, key, settings, alternatives, tries, origin }, label, changes) {
  return { text, key, settings, alternatives, tries, origin, step: newStep(), label, ...changes };
}

/** Without the oldest documents, or else the farthest that were undone, down to so many characters. */
export function trimmedTo({ documents, at }, characters) {
  let [from, to] = [0, documents.length];
  const size = ({ text, baseline }) => text.length + (baseline?.length ?? 0);
  let total = documents.reduce((sum, document) => sum + size(document), 0);
  while (to - from > 1 && (total > characters || to - from > MOST_DOCUMENTS)) {
    total -= size(documents[from < at ? from++ : --to]);
  }
  return { documents: documents.slice(from, to), at: at - from };
}

/** Make `document` the current one. With `merge`, one undo takes back both it and the one before. */
export function commit(document, { merge = false, ...changes } = {}) {
  const documents = [...state.history.documents.slice(0, state.history.at + (merge ? 0 : 1)), document];
  const history = trimmedTo({ documents, at: documents.length - 1 }, MOST_CHARACTERS);
  update({ history, notice: "", selection: null, pointed: null, reveal: null, ...changes });
}

/** The history, with something more known of the current document. That is no step to undo. */
export function amended({ documents, at }, changes) {
  return { documents: documents.with(at, { ...documents[at], ...changes }), at };
}

/** The latest document of each step, in the order in which the steps began. */
export function trail({ documents, at }) {
  const steps = new Map(documents.map((document) => [document.step, document]));
  return [...steps.set(documents[at].step, documents[at]).values()].slice(-TRAIL);
}
