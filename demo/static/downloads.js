// The result as a file. A result holds the key's fingerprint, never the key.

import { link } from "./api.js";
import { $, figure, guarded, make } from "./dom.js";
import { highlighted } from "./highlights.js";
import { isCurrent, session } from "./session.js";
import { basisOf } from "./verdict.js";

const REPORT_STYLE = `body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem;color:#1c2230;--ink:#1c2230;--soft:#596273;--good:#0b7a55}
.passage{white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.9;border-block:1px solid #ccc;padding:1rem 0}`;

function currentResult() {
  if (!isCurrent()) throw new Error("There is no result for this text yet. Try again when the verdict is in.");
  return session.result;
}

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
  $("downloads").open = false;
}

function saveJson() {
  const { atlas, context, points, question, tokens, trace, ...plain } = currentResult();
  plain.tokens = tokens.map(({ from, to, point, ...token }) => token);
  plain.trace = trace.map(([end, score, threshold]) => ({ end, score, threshold }));
  save("pasa-result.json", "application/json", JSON.stringify(plain, null, 1));
}

async function saveReport() {
  const result = currentResult();
  const marks = await (await fetch(`${link.root}/pasa/marks.css`)).text();
  const report = document.implementation.createHTMLDocument(`PASA: ${result.verdict}`);
  const legend = ["match", "miss", result.scheme === "paper" ? "overflow" : "repeat", "unscored"];
  report.documentElement.lang = "en";
  report.head.prepend(make("meta"));
  report.head.firstChild.setAttribute("charset", "utf-8");
  report.head.append(make("style", {}, REPORT_STYLE + marks));
  report.body.className = "pasa";
  report.body.append(
    make("h1", {}, result.verdict),
    make("p", {}, result.explanation),
    make("p", {}, `S = ${figure(result.score)}, τ = ${figure(result.threshold)}, p = ${result.p_value.toPrecision(2)}, at a false-alarm rate of ${result.fpr}. ${basisOf(result)}`),
    make("div", { className: "passage", dir: "auto" }, highlighted(result)),
    make("p", {}, ...legend.flatMap((state) => [make("span", { className: state }, state), " \u2003"])),
    make("p", {}, `Checked by PASA on ${new Date().toISOString().slice(0, 10)}, with map ${result.settings.map}. The highlights show some of the key's favourite words, so share them with care.`),
  );
  save("pasa-report.html", "text/html", `<!doctype html>\n${report.documentElement.outerHTML}`);
}

export function startDownloads() {
  $("save-json").onclick = guarded(saveJson);
  $("save-report").onclick = guarded(saveReport);
}
