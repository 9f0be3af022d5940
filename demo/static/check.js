// The public checker's page: one text, and the verdict alone.

import { $, onFileChosen } from "./lib/dom.js";
import { call } from "./lib/http.js";

function say(verdict, tone = "short") {
  $("verdict").textContent = verdict;
  $("checker").dataset.tone = tone;
}

/** The box is read-only meanwhile, so that what is said is about what it holds. */
async function busy(activity, work) {
  $("controls").disabled = true;
  say(activity);
  await work().catch((error) => say(error.message));
  $("controls").disabled = false;
}

$("text").oninput = () => say("");
$("check").onclick = () =>
  busy("Checking…", async () => {
    if (!$("text").value.trim()) throw new Error("Paste a text, or open a file, first.");
    const { verdict, watermarked } = await call("v1/detect", { text: $("text").value });
    say(verdict, watermarked ? "found" : "none");
  });
onFileChosen($("choose-file"), $("text-file"), (file) =>
  busy(`Reading ${file.name}…`, async () => {
    $("text").value = (await call(`page/file?name=${encodeURIComponent(file.name)}`, file)).text;
    say("");
  }),
);
