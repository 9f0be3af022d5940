// What the browser keeps. Each tab has its own history, and a new tab begins with the latest.

import { debounce } from "../lib/dom.js";
import { call } from "../lib/http.js";
import { trimmedTo } from "./history.js";
import { distinct, PREFERENCES, settingsFor } from "./settings.js";
import { notify, state, update, watch } from "./store.js";

const KEPT_CHARACTERS = 1_200_000; // of the 5 million that a browser allows
const UNSAVED = "This browser does not let the page save, so a reload would lose the text and your key.";

function recall(name, otherwise, area = "localStorage") {
  try {
    return JSON.parse(window[area].getItem(`pasa.${name}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

function keep(name, value, area = "localStorage") {
  try {
    window[area].setItem(`pasa.${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** The launch link carries the operator's token. It is kept in this browser, and taken out of the address. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", location.pathname + location.search);
  if (token) keep("token", token);
  return token ?? recall("token", "");
}

/** The key that applies when the visitor has chosen none: the operator's, or one that is made here. */
function defaultKey({ is_operator }) {
  if (is_operator) return "";
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  const key = recall("visitor-key", "") || Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (!keep("visitor-key", key)) notify(UNSAVED);
  return key;
}

function saveKeys({ own, earlier }, usual) {
  const others = [...recall("earlier-keys", []), recall("key", "")].filter((key) => key && !earlier.includes(key));
  const chosen = (key) => (key === usual ? "" : key);
  keep("earlier-keys", [...new Set([...others, ...earlier].filter((key) => key !== own).map(chosen))]); // also another tab's
  if (!keep("key", chosen(own))) notify(UNSAVED);
}

function saveHistory() {
  const history = trimmedTo(state.history, KEPT_CHARACTERS);
  const isSaved = ["sessionStorage", "localStorage"].map(
    (area) => keep("history", history, area) || keep("history", trimmedTo(history, 0), area),
  );
  if (!isSaved.includes(true)) notify(UNSAVED);
}

function saveProfiles(profiles) {
  const { profile, remembered } = state.preferences;
  const inUse = [
    profile,
    ...[...remembered, ...state.history.documents.map(({ settings }) => settings)].map((own) => own.profile),
  ];
  const names = [...new Set(inUse)].filter((name) => profiles[name]);
  while (!keep("profiles", Object.fromEntries(names.map((name) => [name, profiles[name]]))) && names.length)
    names.pop();
}

export async function restore() {
  const token = takeToken();
  const opening = await call("page/opening", { token });
  const [usual, profiles] = [defaultKey(opening), recall("profiles", {})];
  const [own, ...earlier] = [recall("key", ""), ...recall("earlier-keys", [])].map((key) => key || usual);
  update({ token, opening, profiles, keys: { own, earlier } });
  // The first release kept only `marked-with`, with each scheme's settings side by side.
  const marked = recall("marked-with", []).map((settings) => settingsFor(settings.scheme, settings));
  const stored = { ...PREFERENCES, remembered: distinct(marked), ...recall("preferences", {}) };
  const preferences = {
    ...stored,
    scheme: stored.scheme in opening.schemes ? stored.scheme : opening.scheme,
    profile: profiles[stored.profile] ? stored.profile : "",
    remembered: stored.remembered.filter(({ profile }) => !profile || profiles[profile]),
  };
  update({ preferences, history: recall("history", null, "sessionStorage") ?? recall("history", state.history) });

  watch(
    (state) => [state.keys],
    (keys) => saveKeys(keys, usual),
  );
  watch(
    (state) => [state.preferences],
    (preferences) => keep("preferences", preferences),
  );
  watch((state) => [state.profiles, state.preferences.profile], saveProfiles);
  watch((state) => [state.history], debounce(saveHistory, 600));
  addEventListener("pagehide", saveHistory);
  addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
}

export function forgetHistory() {
  if (!state.job) update({ history: trimmedTo(state.history, 0) });
}
