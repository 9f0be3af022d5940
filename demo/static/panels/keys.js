// Which key the text is checked with, and the dialog for the visitor's own.

import { $, setText, setValue } from "../lib/dom.js";
import { shown } from "../state/history.js";
import { chooseKey, useKey } from "../state/preferences.js";
import { ask } from "../state/server.js";
import { state, watch } from "../state/store.js";

async function about(key) {
  const fingerprint = await ask("fingerprint", { key });
  if (key) return `Key ${fingerprint} is kept in this browser and sent with each request. Copy it to keep it safe.`;
  if (fingerprint) return `Key ${fingerprint} is this computer's own, which the command line uses too.`;
  return "This computer has no key yet. Generating a text makes one, and “pasa key import” brings one over.";
}

async function describe() {
  const { own, earlier } = state.keys;
  $("copy-key").hidden = !own;
  $("earlier-key").hidden = !earlier.length;
  setText($("key-about"), "");
  const description = await about(own).catch((error) => error.message);
  if (own === state.keys.own) setText($("key-about"), description);
}

const say = (note) => setText($("key-note"), note);

export function startKeys() {
  $("key-choice").onchange = () => chooseKey($("key-choice").value);
  $("manage-key").onclick = () => {
    say("");
    describe();
    $("key-dialog").showModal();
  };
  $("close-key").onclick = () => $("key-dialog").close();
  $("key-form").onsubmit = (event) => {
    event.preventDefault();
    const key = $("new-key").value.trim();
    say(key ? "Your key is changed. The earlier one is kept." : "Type or paste a key first.");
    if (key) useKey(key);
    $("new-key").value = "";
  };
  $("earlier-key").onclick = () => useKey(state.keys.earlier[0]);
  $("copy-key").onclick = async () => {
    try {
      await navigator.clipboard.writeText(state.keys.own);
      say("Copied.");
    } catch {
      say(`This browser does not allow copying from here. Your key is ${state.keys.own}`);
    }
  };
  watch(
    (state) => [state.keys],
    () => $("key-dialog").open && describe(),
  );
  watch(
    (state) => [shown(state).key, state.keys.own, state.preferences.key],
    (key, own) => setValue($("key-choice"), key === state.opening.demo_key ? "demo" : key === own ? "own" : "earlier"),
  );
}
