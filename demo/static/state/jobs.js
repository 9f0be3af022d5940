// Actions that have the server change the text. Its draft is shown meanwhile, and enters the history at the end.

import { pause } from "../lib/dom.js";
import { call } from "../lib/http.js";
import { fromCodePoints, plainLines, splice, trimmed, wholeWords } from "../lib/text.js";
import { questionFor } from "./checks.js";
import { blank } from "./editing.js";
import { commit, current, derived } from "./history.js";
import { rememberSettings } from "./preferences.js";
import { check, order } from "./server.js";
import { modesOf, preferredKey, preferredSettings } from "./settings.js";
import { attempt, state, update } from "./store.js";

async function watchDownload(stop) {
  for (await pause(1000); state.job?.stop === stop && !state.job.draft; await pause(1000)) {
    const download = await call("page/download").catch(() => null);
    if (state.job?.stop === stop) update({ job: { ...state.job, download } });
  }
}

/** Run `work(signal, show)`, where `show` takes a draft and perhaps its result. The editor is read-only meanwhile. */
async function run(activity, work) {
  const controller = new AbortController();
  const stop = () => controller.abort();
  const show = (draft, result) => {
    if (state.job?.stop !== stop) return;
    update({ job: { activity, stop, draft }, ...(result && { check: { asked: result.asked, result } }) });
  };
  update({ job: { activity, stop }, notice: "" });
  watchDownload(stop);
  try {
    await work(controller.signal, show);
  } finally {
    if (state.job?.stop === stop) update({ job: null });
  }
}

/** Shows each draft together with its verdict, where that is quick, and skips those that come meanwhile. */
function withVerdicts(show) {
  let isChecking = false;
  return async (draft) => {
    const { needs_surrogate } = state.opening.schemes[draft.settings.scheme];
    if (needs_surrogate || state.preferences.assisted || draft.alternatives.length) return show(draft);
    if (isChecking) return;
    isChecking = true;
    show(draft, await check(questionFor(draft)).catch(() => null));
    isChecking = false;
  };
}

export function writingOptions(settings, mode) {
  return { ...state.preferences.sampling, mode: modesOf(settings.scheme).includes(mode) ? mode : null };
}

export const generate = attempt(async () => {
  if (state.job) return;
  const { prompt, mode } = state.preferences;
  let document = blank("Generated", { note: "Written by the model, and marked. Try editing it.", isKnown: true });
  const { key, settings } = document;
  await run("Writing…", async (signal, show) => {
    const showChecked = withVerdicts(show);
    const take = ({ text, faintness }) => {
      document = { ...document, text: plainLines(text), faintness };
      if (text) showChecked(document);
    };
    try {
      await order("write", { key, settings, prompt, options: writingOptions(settings, mode) }, take, signal);
      if (!document.text && !signal.aborted) throw new Error("The model wrote nothing. Try again, or ask otherwise.");
    } finally {
      if (document.text) {
        rememberSettings(settings);
        commit(document, { job: null });
      }
    }
  });
});

/** What an attack works on: the selected words, or else all. */
export function target(state) {
  const { text } = current(state);
  const chosen = state.selection && trimmed(text, state.selection.from, state.selection.to);
  const isPart = Boolean(chosen) && chosen.from < chosen.to;
  return { ...(isPart ? wholeWords(text, chosen.from, chosen.to) : trimmed(text, 0, text.length)), isPart };
}

/** The text after an attack, or null if that was stopped. */
export async function attacked(attack, text, onDraft, signal) {
  const sent = { attack, text, strength: state.preferences.strength };
  let after = text;
  const take = (update) => {
    after = plainLines(update.text);
    onDraft(after);
  };
  if (state.opening.model_attacks.includes(attack)) await order("attack", sent, take, signal);
  else after = plainLines((await call("page/edit", sent)).text);
  return signal.aborted ? null : after;
}

export const attack = attempt(async (name, label) => {
  if (state.job) return;
  const [before, { from, to, isPart }] = [current(state), target(state)];
  if (from === to) throw new Error("There is no text to attack yet. Pick an example, or generate some.");
  const changed = (text) =>
    derived(before, label, { text: splice(before.text, from, to, text), baseline: before.text });
  await run(`${label}…`, async (signal, show) => {
    const [original, showChecked] = [before.text.slice(from, to), withVerdicts(show)];
    const after = await attacked(name, original, (text) => showChecked(changed(text)), signal);
    if (after === original) throw new Error("That changed nothing. Raise the strength, or select more text.");
    if (after !== null)
      commit(changed(after), { job: null, selection: isPart ? { from, to: from + after.length } : null });
  });
});

function reviewed(document, review) {
  const accepted = review.changes.filter((change) => change.isAccepted);
  const text = accepted.reduceRight((text, { from, to, after }) => splice(text, from, to, after), review.original);
  return { ...document, text, review, outcome: null };
}

export const markText = attempt(async () => {
  if (state.job) return;
  const [{ text, origin }, key, settings] = [current(state), preferredKey(state), preferredSettings(state)];
  if (!text.trim()) throw new Error("Paste the text that you want to mark first.");
  await run("Looking for words to change. This can take a minute or two…", async (signal) => {
    let found = [];
    const take = (update) => {
      found = update.changes;
    };
    await order("mark", { key, settings, text }, take, signal);
    if (signal.aborted) return;
    if (!found.length) throw new Error("This text is marked with your key already, so nothing was changed.");
    const changes = found.map(({ start, before, after }) => {
      const from = fromCodePoints(text, start);
      return { from, to: from + before.length, after, isAccepted: true };
    });
    const marked = blank("Marked by you", {
      note: "Read each change before you use the text.",
      file: origin.file,
      isKnown: true,
    });
    rememberSettings(settings);
    commit(reviewed({ ...marked, key, settings }, { original: text, changes }), { job: null });
  });
});

export function decide(at, isAccepted) {
  const document = current(state);
  if (state.job || !document.review) return;
  const changes = document.review.changes.with(at, { ...document.review.changes[at], isAccepted });
  commit(reviewed(document, { ...document.review, changes }));
}
