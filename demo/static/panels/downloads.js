// The result as a file. It holds the key's fingerprint, never the key.

import { $, make } from "../lib/dom.js";
import { basis, comparison } from "../lib/format.js";
import { markedUp } from "../lib/marked-up.js";
import { result } from "../state/checks.js";
import { shown } from "../state/history.js";
import { ask } from "../state/server.js";
import { attempt, state } from "../state/store.js";

const REPORT_STYLE = `body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem;color:#1c2230}
.passage{white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.9;border-block:1px solid #ccc;padding:1rem 0}
.part{outline:1.5px solid #0b7a55;padding-block:5px}`;

function settled() {
  if (!result(state)) throw new Error("There is no result for this text yet. Try again when the verdict is in.");
  return [result(state), shown(state).origin.file];
}

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
  $("downloads").open = false;
}

async function saveJson() {
  const [found, file] = settled();
  save(
    "pasa-result.json",
    "application/json",
    JSON.stringify({ file, ...(await ask("result", found.asked)) }, null, 1),
  );
}

function positions({ passages, parts, asked }) {
  const line = (offset) => asked.text.slice(0, offset).split("\n").length;
  return passages.map(([from, to], at) => {
    const [start, end] = parts[at].map((offset) => offset.toLocaleString("en"));
    return make("li", {}, `Marked passage: characters ${start} to ${end}, lines ${line(from)} to ${line(to)}`);
  });
}

function saveReport() {
  const [found, file] = settled();
  const report = document.implementation.createHTMLDocument(`PASA: ${found.verdict}`);
  report.documentElement.lang = "en";
  report.head.prepend(make("meta"));
  report.head.firstChild.setAttribute("charset", "utf-8");
  report.head.append(make("style", {}, REPORT_STYLE));
  const figures = `${comparison(found)}, p = ${found.p_value.toPrecision(2)}, at a false-alarm rate of ${found.fpr}.`;
  const checked = `Checked by PASA on ${new Date().toISOString().slice(0, 10)}, with map ${found.settings.map}.`;
  report.body.append(
    make("h1", {}, found.verdict),
    make(
      "p",
      {},
      file ? `File: ${file}${shown(state).label === "File" ? "" : ", as changed on the page"}` : "Text from the editor",
    ),
    make("p", {}, found.explanation),
    make("p", {}, `${figures} ${basis(found, state.opening)}`),
    make("ul", {}, ...positions(found)),
    markedUp(found),
    make("p", {}, `${checked} The highlights show some of the key's favourite words, so share them with care.`),
  );
  save("pasa-report.html", "text/html", `<!doctype html>\n${report.documentElement.outerHTML}`);
}

export function startDownloads() {
  $("save-text").onclick = () => save("pasa-text.txt", "text/plain", shown(state).text);
  $("save-json").onclick = attempt(saveJson);
  $("save-report").onclick = attempt(saveReport);
}
