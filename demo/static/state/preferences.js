// Actions on the settings, the profile and the key.

import { commit, current, derived } from "./history.js";
import { uploadProfile } from "./server.js";
import { distinct, preferredKey, preferredSettings, same } from "./settings.js";
import { attempt, state, update } from "./store.js";

const REMEMBERED = 3;

export const prefer = (changes) => update({ preferences: { ...state.preferences, ...changes } });

export function rememberSettings(settings) {
  prefer({ remembered: distinct([settings, ...state.preferences.remembered]).slice(0, REMEMBERED) });
}

/** Check the text under the settings for new text. */
export function applySettings() {
  const [document, settings] = [current(state), preferredSettings(state)];
  if (state.job || (same(document.settings, settings) && document.tries === 1)) return;
  const origin = { ...document.origin, isKnown: false };
  commit(derived(document, "Settings", { settings, alternatives: [], tries: 1, origin }));
}

/** A text whose settings are known keeps them. Any other is checked anew. */
function changeSettings(changes) {
  prefer(changes);
  if (!current(state).origin.isKnown) applySettings();
}

export const chooseScheme = (scheme) => changeSettings({ scheme });
export const dropProfile = () => changeSettings({ profile: "" });

export function setField(name, value) {
  const { scheme, fields } = state.preferences;
  changeSettings({ fields: { ...fields, [scheme]: { ...fields[scheme], [name]: value } } });
}

export const setSampling = (name, value) => prefer({ sampling: { ...state.preferences.sampling, [name]: value } });

export const loadProfile = attempt(async (file) => {
  if (file.size > state.opening.limits.file) throw new Error(`${file.name} is too large to be a profile.`);
  const contents = await file.text();
  const { profile, ...described } = await uploadProfile(contents);
  update({ profiles: { ...state.profiles, [profile]: { ...described, contents, file: file.name } }, notice: "" });
  changeSettings({ profile, scheme: described.scheme });
});

/** `choice` is "own" or "demo". It holds for this text, as a step of its own, and for new text. */
export function chooseKey(choice) {
  if (state.job) return;
  prefer({ key: choice });
  const [document, key] = [current(state), preferredKey(state)];
  const origin = { file: document.origin.file, note: document.origin.file ?? "" };
  if (document.key !== key) commit(derived(document, "Other key", { key, origin }));
}

/** No key is ever thrown away: text marked with it would be lost. */
export function useKey(own) {
  if (state.job) return;
  const earlier = [...new Set([...state.keys.earlier, state.keys.own])].filter((key) => key !== own);
  update({ keys: { own, earlier } });
  chooseKey("own");
}
