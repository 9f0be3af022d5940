// The text, the key and settings that apply to it, and its newest result. The panels listen to this.

import { UNREACHABLE, call, watchDownload } from "./api.js";
import { $, notify, recall, remember } from "./dom.js";

export const DEFAULTS = { scheme: "fine", profile: "" }; // the schemes' own settings join these at the start
export const schemeFields = () => [...$("settings").querySelectorAll("[data-scheme]")];
const REMEMBERED_SETTINGS = 3;

export const session = {
  opening: null, // what the server said at the start
  text: "",
  context: { ...DEFAULTS, demo: true, example: true },
  picked: false, // whether the visitor, rather than an example, chose those settings
  tries: 1, // how many settings were tried on this text
  note: "", // where the text came from
  weakness: "", // why generated text carries little evidence
  fpr: 0.001,
  assisted: false,
  result: null, // with the `text` and `context` that it is for
  job: null, // an AbortController, while a model writes into the editor
};

const events = new EventTarget();
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));

/** A key that the visitor chose; else the operator's token; else the key that this browser made for them. */
export const credentials = () => ({ key: recall("key", "") || (session.opening.shared ? recall("visitor-key", "") : ""), token: recall("token", "") });

/** What the server is sent: the key, and only the settings that the scheme has. */
export function withKey(context) {
  const sent = { ...context, assisted: session.assisted && context.scheme === "fine", ...(context.demo ? {} : credentials()) };
  for (const field of schemeFields()) if (field.dataset.scheme !== context.scheme) delete sent[field.id];
  return sent;
}
export const settingsOf = (context) => Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, context[name] ?? DEFAULTS[name]]));
export const ownContext = (settings) => ({ ...settingsOf(settings), demo: false, example: false });
export const isCurrent = () => session.result?.question === question() && session.result.text === session.text;
const question = () => JSON.stringify([withKey(session.context), session.fpr, session.tries]);
const needsSurrogate = ({ scheme }) => scheme === "paper" || session.assisted;
const textLimit = (context) => session.opening.limits[needsSurrogate(context) ? "surrogate" : "text"];
export const say = (message) => ($("status").textContent = message ?? session.note);

/** A result whose tokens also have UTF-16 offsets, `from` and `to`, and a place on the map. */
export async function analyse(text, context, tries = 1) {
  const limit = textLimit(context);
  if (text.length > limit) throw new Error(`This page checks up to ${limit.toLocaleString()} characters with these settings. Use “pasa detect” for longer texts.`);
  const result = await call("analyse", { text, context: withKey(context), fpr: session.fpr, tries });
  const fields = session.opening.token_fields;
  let offset = 0;
  const tokens = result.tokens.map((row, index) => {
    const token = { from: offset, point: result.points[index] };
    fields.forEach((field, column) => (token[field] = row[column]));
    for (let point = token.start; point < token.end; point++) offset += text.codePointAt(offset) > 0xffff ? 2 : 1;
    token.to = offset;
    return token;
  });
  return { ...result, tokens, text, context, tries, atlas: await atlasFor(result, context) };
}

const atlases = new Map();
async function atlasFor({ settings }, context) {
  if (!atlases.has(settings.map)) atlases.set(settings.map, await call("atlas", { context: withKey(context), map: settings.map }));
  return atlases.get(settings.map);
}

const running = new Set();

/** Keep one slow and one quick request in flight at most, and go on until the result is for the newest text. */
export async function detect() {
  const slow = needsSurrogate(session.context);
  emit("waiting");
  if (running.has(slow)) return;
  running.add(slow);
  while (needsSurrogate(session.context) === slow && !isCurrent()) {
    const [asked, text] = [question(), session.text];
    let waiting = slow && !session.job;
    if (waiting) watchDownload(() => waiting, say, "The surrogate model is reading the text…");
    try {
      const result = await analyse(text, session.context, session.tries);
      if ($("notice-text").textContent === UNREACHABLE) notify(null);
      if (asked === question()) {
        session.result = Object.assign(result, { question: asked });
        emit("result", result);
      }
      if (slow && session.job) await pause(1500); // leave the processor to the writer
    } catch (error) {
      if (error.message === UNREACHABLE) {
        notify(UNREACHABLE);
        await pause(2000);
      } else if (asked === question() && text === session.text) {
        session.result = null;
        emit("refused", error.message);
        break;
      }
    } finally {
      if (waiting && !session.job) say();
      waiting = false;
    }
  }
  running.delete(slow);
}

const pause = (delay) => new Promise((resolve) => setTimeout(resolve, delay));

export function update(changes) {
  if ("text" in changes && changes.text !== session.text) session.weakness = "";
  Object.assign(session, changes);
  detect(); // first, so that the server works while the page repaints
  if ("text" in changes) emit("text");
  if ("context" in changes) emit("context");
  if ("note" in changes) say();
}

export function rememberSettings(context) {
  const used = JSON.stringify(settingsOf(context));
  const others = recall("marked-with", []).filter((settings) => JSON.stringify(settings) !== used);
  remember("marked-with", [settingsOf(context), ...others].slice(0, REMEMBERED_SETTINGS));
}

/** Check text from elsewhere with the visitor's key, under their settings and any that they have marked with. */
export async function receive(text, note) {
  const served = { ...DEFAULTS, scheme: session.opening.scheme };
  const chosen = session.context.example && !session.picked ? served : session.context;
  const name = (settings) => settings.profile || JSON.stringify(withKey(settingsOf(settings)));
  const all = session.context.profile ? [chosen] : [chosen, served, ...recall("marked-with", [])];
  const fitting = all.filter((settings) => settings === chosen || text.length <= textLimit(settings));
  const distinct = fitting.filter((settings, at) => fitting.findIndex((other) => name(other) === name(settings)) === at);
  const candidates = (text.length > 40 ? distinct : [chosen]).map(ownContext);
  update({ text, note, context: candidates[0], tries: candidates.length });
  for (const context of candidates.length > 1 ? candidates : []) {
    const result = await analyse(text, context, candidates.length).catch(() => null);
    if (session.context !== candidates[0]) return;
    if (result?.watermarked) return update({ context });
  }
}
