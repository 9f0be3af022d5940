// Settings are { scheme, clusters, values, profile, example }, as the server takes them.

import { state } from "./store.js";

export const PREFERENCES = {
  key: "own", // or "demo"
  scheme: "",
  fields: {}, // by scheme: its values and `clusters`, where they were changed
  profile: "",
  remembered: [], // the settings that this browser last marked with
  fpr: 0.001,
  assisted: false,
  prompt: "Write a story about a robot who learns to paint.",
  mode: "exact",
  sampling: {}, // where it was changed
  strength: 0.3, // of an attack
};

export const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);
export const distinct = (all) => all.filter((one, at) => all.findIndex((other) => same(one, other)) === at);

/** In one spelling, with no default spelt out, so that the same settings compare equal. */
export function settingsFor(scheme, given = {}) {
  const { fields, default_size, offered_sizes } = state.opening.schemes[scheme];
  const isFixed = state.opening.profile?.scheme === scheme;
  const changed = Object.keys(fields).filter((name) => (given[name] ?? fields[name].default) !== fields[name].default);
  return {
    scheme,
    clusters:
      !isFixed && offered_sizes.includes(given.clusters) && given.clusters !== default_size ? given.clusters : null,
    values: Object.fromEntries(isFixed ? [] : changed.map((name) => [name, given[name]])),
    profile: "",
    example: false,
  };
}

/** What the preferences come to for a scheme. A loaded profile stands for its own. */
export function preferredSettings({ preferences, profiles }, scheme = preferences.scheme) {
  const { profile, fields } = preferences;
  return profiles[profile]?.scheme === scheme
    ? { ...settingsFor(scheme), profile }
    : settingsFor(scheme, fields[scheme]);
}

export const preferredKey = ({ preferences, opening, keys }) =>
  preferences.key === "demo" ? opening.demo_key : keys.own;
export const modesOf = (scheme) => state.opening.schemes[scheme].modes;
