// Keeps a verdict coming for the shown document. A result is stored with what was asked, and counts only for that.

import { pause } from "../lib/dom.js";
import { amended, current, shown } from "./history.js";
import { ask, check } from "./server.js";
import { state, update, watch } from "./store.js";

const RETRY_AFTER = 1500;
const REWORDING_AFTER = 200;
const LONGEST_REWORDING = 30_000;

export function questionFor({ text, key, settings, alternatives, tries }, { fpr, assisted } = state.preferences) {
  return { text, key, settings, alternatives, tries, fpr, assisted };
}

const terms = (asked) => JSON.stringify({ ...asked, text: "" });
const isFor = (reply, asked) => reply?.asked.text === asked.text && terms(reply.asked) === terms(asked);

/** { result } or { refusal } for exactly the shown text, key and settings; null while that is pending. */
export const answer = (state) => (isFor(state.check, questionFor(shown(state))) ? state.check : null);
export const result = (state) => answer(state)?.result ?? null;

/** The latest result under the shown key and settings, perhaps for the text of a moment ago. */
export function recentResult(state) {
  return state.check?.result && terms(state.check.asked) === terms(questionFor(shown(state)))
    ? state.check.result
    : null;
}

export function rewording(state) {
  const document = shown(state);
  return isFor(state.rewording, questionFor(document)) && state.rewording.before === document.baseline
    ? state.rewording
    : null;
}

function settle(asked, found) {
  const now = questionFor(shown(state));
  if (terms(asked) !== terms(now) || answer(state)) return;
  const isCurrent = asked.text === now.text && !state.job?.draft;
  const { score, threshold, chance, watermarked, too_short } = found;
  const outcome = { score, threshold, chance, watermarked, too_short, fpr: asked.fpr, assisted: asked.assisted };
  const known = { settings: found.asked.settings, alternatives: [], outcome };
  const history = isCurrent ? amended(state.history, known) : state.history;
  update({ check: { asked: found.asked, result: found }, history, outage: "" });
}

const underWay = new Set(); // terms: one request for each at a time, so that fast typing does not pile them up

async function keepChecked() {
  const asked = questionFor(shown(state));
  if (answer(state) || underWay.has(terms(asked))) return;
  underWay.add(terms(asked));
  try {
    settle(asked, await check(asked));
    if (state.job?.draft && state.opening.schemes[asked.settings.scheme].needs_surrogate) await pause(RETRY_AFTER);
  } catch (error) {
    if (error.mayPass) {
      update({ outage: error.message });
      await pause(RETRY_AFTER);
    } else if (isFor({ asked }, questionFor(shown(state)))) {
      update({ check: { asked, refusal: error.message }, outage: "" });
    }
  }
  underWay.delete(terms(asked));
  keepChecked();
}

async function keepCompared(found, before) {
  if (!found || !before || before === found.asked.text || before.length > LONGEST_REWORDING) return;
  await pause(REWORDING_AFTER);
  if (result(state) !== found) return;
  const compared = await ask("rewording", { ...found.asked, before }).catch(() => null); // the verdict does without
  if (compared && result(state) === found) update({ rewording: { ...compared, asked: found.asked, before } });
}

export function startChecks() {
  watch((state) => [shown(state), state.preferences, state.check], keepChecked);
  watch((state) => [state.job ? null : result(state), current(state).baseline], keepCompared);
}
