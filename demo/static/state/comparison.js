// One prompt, written unmarked and in each way of marking; then one attack on all of them.

import { plainLines } from "../lib/text.js";
import { questionFor } from "./checks.js";
import { attacked, writingOptions } from "./jobs.js";
import { rememberSettings } from "./preferences.js";
import { check, order } from "./server.js";
import { modesOf, preferredKey, preferredSettings } from "./settings.js";
import { state, update } from "./store.js";

const change = (changes) => update({ comparison: { ...state.comparison, ...changes } });

function changeColumn(at, changes) {
  const { columns } = state.comparison;
  change({ columns: columns.with(at, { ...columns[at], ...changes }) });
}

export const setPrompt = (prompt) => change({ prompt });

export function ways() {
  const marked = Object.keys(state.opening.schemes).flatMap((scheme) => {
    const modes = modesOf(scheme);
    return modes.map((mode) => ({ title: modes.length > 1 ? `${scheme}, ${mode}` : scheme, scheme, mode }));
  });
  return [{ title: "Unmarked", scheme: state.opening.scheme, mode: null }, ...marked];
}

/** Run `work(column, its place, signal)` on all columns at once. A column's failure is shown in that column. */
async function onAll(columns, work) {
  const controller = new AbortController();
  change({ columns, stop: () => controller.abort() });
  const onOne = async (column, at) => {
    try {
      await work(column, at, controller.signal);
      changeColumn(at, { status: "" });
    } catch (error) {
      changeColumn(at, { status: "", failure: error.message });
    }
  };
  await Promise.all(columns.map(onOne));
  change({ stop: null });
}

const checked = (column, text) => check(questionFor({ ...column, text, alternatives: [], tries: 1 }));

export function writeAll() {
  if (state.comparison.stop) return;
  const { prompt } = state.comparison;
  const fresh = { key: preferredKey(state), text: "", status: "Writing…" };
  const columns = ways().map((way) => ({ ...way, ...fresh, settings: preferredSettings(state, way.scheme) }));
  onAll(columns, async (column, at, signal) => {
    const { key, settings, mode } = column;
    const options = { ...writingOptions(settings, mode), watermark: Boolean(mode) };
    await order(
      "write",
      { key, settings, prompt, options },
      ({ text }) => changeColumn(at, { text: plainLines(text) }),
      signal,
    );
    const { text } = state.comparison.columns[at];
    if (!text) return;
    if (mode) rememberSettings(settings);
    changeColumn(at, { status: "Checking…" });
    const result = await checked(column, text);
    changeColumn(at, { result, original: result });
  });
}

/** Each attack starts from the texts as they were written. */
export function attackAll(name, label) {
  if (state.comparison.stop) return;
  const reset = { result: null, attack: "", failure: "", status: `${label}…` };
  const columns = state.comparison.columns.map((own) =>
    own.original ? { ...own, ...reset, text: own.original.asked.text } : own,
  );
  onAll(columns, async (column, at, signal) => {
    if (!column.original) return;
    let shown = { text: column.text, result: column.original };
    try {
      const text = await attacked(name, column.text, (text) => changeColumn(at, { text }), signal);
      if (text !== null) shown = { text, result: await checked(column, text), attack: label };
    } finally {
      changeColumn(at, shown);
    }
  });
}
