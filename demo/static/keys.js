// Which key is the visitor's. On a shared server it is made in this browser and stays here.

import { call } from "./api.js";
import { $, guarded, recall, remember } from "./dom.js";
import { credentials, on, session, update } from "./session.js";

const randomKey = () => Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");

const describe = guarded(async () => {
  const { key } = credentials();
  const fingerprint = await call("fingerprint", { context: credentials() });
  $("key-about").textContent = !fingerprint ? "This computer has no key yet. Generating a text makes one, and “pasa key import” brings one over." : key
    ? `Key ${fingerprint} is kept in this browser and sent with each request. Copy it to keep it safe, or to use it elsewhere.`
    : `Key ${fingerprint} is this computer's own, which the command line uses too. “pasa key” shows where it lives.`;
  $("copy-key").hidden = !key;
  $("earlier-key").hidden = !recall("earlier-keys", []).length;
});

/** No key is ever thrown away: text marked with it would be lost. */
function switchTo(key, earlier) {
  remember("earlier-keys", [...new Set(earlier)].filter((other) => other !== key));
  remember("key", key);
  update({ context: { ...session.context, demo: false } });
  describe();
}

/** The launch link carries the operator's token. It is kept in this browser, and taken out of the address. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  remember("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

export function startKeys() {
  addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
  if (session.opening.shared && !credentials().key) remember("visitor-key", randomKey());
  on("context", () => ($("key-choice").value = session.context.demo ? "demo" : "own"));
  $("key-choice").onchange = () => update({ context: { ...session.context, demo: $("key-choice").value === "demo" }, note: "" });
  $("manage-key").onclick = async () => {
    await describe();
    $("key-note").textContent = "";
    $("key-dialog").showModal();
  };
  $("close-key").onclick = () => $("key-dialog").close();
  $("key-form").onsubmit = (event) => {
    event.preventDefault();
    const key = $("new-key").value.trim();
    $("key-note").textContent = key ? "Your key is changed." : "Type or paste a key first.";
    if (key) switchTo(key, [recall("key", ""), ...recall("earlier-keys", [])]);
    $("new-key").value = "";
  };
  $("earlier-key").onclick = () => {
    const [last, ...older] = recall("earlier-keys", []);
    switchTo(last, [...older, recall("key", "")]);
  };
  $("copy-key").onclick = async () => {
    try {
      await navigator.clipboard.writeText(credentials().key);
      $("key-note").textContent = "Copied.";
    } catch {
      $("key-note").textContent = `This browser does not allow copying from here. Your key is ${credentials().key}`;
    }
  };
}
