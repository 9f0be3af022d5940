// One prompt, written unmarked and with each scheme.

import { stream, watchDownload } from "./api.js";
import { $, figure, guarded, make } from "./dom.js";
import { highlighted } from "./highlights.js";
import { analyse, ownContext, rememberSettings, session } from "./session.js";
import { basisOf } from "./verdict.js";
import { writingOrder } from "./writer.js";

const WAYS = [
  { title: "Unmarked", scheme: "fine", marked: false },
  { title: "Marked with paper", scheme: "paper", marked: true },
  { title: "Marked with fine", scheme: "fine", marked: true },
];

function column(way) {
  const parts = { verdict: make("p", { className: "outcome" }), figures: make("p", { className: "small" }), text: make("div", { className: "passage", dir: "auto" }) };
  $("columns").append((parts.card = make("section", { className: "card" }, make("h3", {}, way.title), ...Object.values(parts))));
  parts.figures.textContent = "Nothing written yet.";
  return { ...way, ...parts };
}

async function fill({ card, verdict, figures, text, scheme, marked }, signal) {
  const context = ownContext({ ...session.context, scheme, profile: "" });
  let [written, waiting] = ["", true];
  verdict.textContent = "Writing…";
  watchDownload(() => waiting, (news) => (figures.textContent = news), "");
  try {
    await stream(writingOrder($("compare-prompt").value, context, marked), (news) => (text.textContent = written = news.text), signal);
    if (marked) rememberSettings(context);
    verdict.textContent = "Checking…";
    const result = await analyse(written, context);
    card.dataset.state = result.watermarked ? "found" : "none";
    verdict.textContent = result.verdict;
    figures.textContent = `S = ${figure(result.score)}, τ = ${figure(result.threshold)}. ${basisOf(result)}`;
    text.replaceChildren(highlighted(result));
  } finally {
    waiting = false;
    if (!card.dataset.state) verdict.textContent = "";
  }
}

export function startCompare() {
  const columns = WAYS.map(column);
  $("compare-form").onsubmit = guarded(async (event) => {
    event.preventDefault();
    if ($("compare-go").hidden) return;
    const job = new AbortController();
    const setBusy = (busy) => ([$("compare-go").hidden, $("compare-stop").hidden] = [busy, !busy]);
    $("compare-stop").onclick = () => job.abort();
    setBusy(true);
    for (const { card, verdict, figures, text } of columns) {
      verdict.textContent = figures.textContent = text.textContent = "";
      delete card.dataset.state;
    }
    try {
      for (const way of columns) if (!job.signal.aborted) await fill(way, job.signal);
    } finally {
      setBusy(false);
    }
  });
}
