// Calls that name a key or settings. They carry the token, and hand a profile over again if the server has lost it.

import { call, stream } from "../lib/http.js";
import { state } from "./store.js";

export const uploadProfile = (contents) => call("page/profile", new Blob([contents]));

async function withProfiles({ settings, alternatives = [] }, request) {
  try {
    return await request();
  } catch (error) {
    if (error.code !== "unknown_profile") throw error;
    for (const { profile } of [settings, ...alternatives]) {
      if (state.profiles[profile]) await uploadProfile(state.profiles[profile].contents);
    }
    return request();
  }
}

export const ask = (name, body) => withProfiles(body, () => call(`page/${name}`, { ...body, token: state.token }));
export const askMap = (name, body) => withProfiles(body, () => call(`page/${name}`, body));

/** `kind` is write, mark or attack. */
export function order(kind, body, onUpdate, signal) {
  const sent = kind === "attack" ? body : { ...body, token: state.token };
  return withProfiles(body, () => stream({ [kind]: sent }, onUpdate, signal));
}

const atlases = new Map();

/** The result for what is `asked`, which it keeps, with the map that it is drawn on. */
export async function check(asked) {
  const { chosen, ...result } = await ask("check", asked);
  const settings = [asked.settings, ...asked.alternatives][chosen];
  const { map } = result.settings;
  if (!atlases.has(map)) atlases.set(map, await askMap("atlas", { settings, map }));
  return { ...result, asked: { ...asked, settings, alternatives: [] }, atlas: atlases.get(map) };
}
