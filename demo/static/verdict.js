// The verdict, the gauge, and S and τ along the text.

import { $, figure } from "./dom.js";
import { isCurrent, on, session, update } from "./session.js";

export function basisOf({ scheme, settings, key_fingerprint, context, tries }) {
  const own = scheme === "paper" ? `, α = ${settings.alpha}, w = ${settings.window}` : settings.assisted_by ? ", assisted" : "";
  const key = `${context.demo ? "the public demo key" : session.opening.shared ? "your key, kept in this browser" : "your key"} (${key_fingerprint})`;
  const tried = tries > 1 ? ` Allows for ${tries} settings tried.` : "";
  return `For ${key} and the ${scheme} scheme, K = ${settings.K}${own}${context.profile ? ", from a profile" : ""}.${tried}`;
}

function drawGauge({ score, threshold, chance, too_short }) {
  // The scale follows chance rather than τ, so that τ is seen to move with the false-alarm rate.
  const spread = Math.sqrt(Math.max(chance, 4));
  const low = Math.max(0, Math.min(chance - 3.5 * spread, score - 0.5 * spread));
  const high = Math.max(chance + 10 * spread, score + spread, threshold + spread);
  const gauge = $("gauge");
  const values = { score, threshold, chance };
  const names = { score: "S = ", threshold: "τ = ", chance: "chance " };
  for (const [name, value] of Object.entries(values)) {
    gauge.style.setProperty(`--${name}`, `${(100 * (value - low)) / (high - low)}%`);
    gauge.querySelector(`.pin.${name}`).textContent = names[name] + figure(name === "chance" ? Math.round(value) : value);
  }
  gauge.ariaValueMax = high;
  gauge.ariaValueNow = score;
  gauge.ariaValueText = too_short ? "Too short" : `S ${figure(score)}, threshold ${figure(threshold)}, chance ${figure(chance)}`;
}

function drawTrace(trace) {
  const top = Math.max(1, ...trace.flatMap(([, score, threshold]) => [score, threshold]));
  const line = (height) => trace.map((row, at) => `${(300 * at) / Math.max(trace.length - 1, 1)},${58 - (56 * height(row)) / top}`);
  const [scores, thresholds, leads] = [line((row) => row[1]), line((row) => row[2]), line((row) => Math.max(row[1], row[2]))];
  $("trace").querySelector(".score").setAttribute("points", scores.join(" "));
  $("trace").querySelector(".threshold").setAttribute("points", thresholds.join(" "));
  $("trace").querySelector(".lead").setAttribute("d", trace.length ? `M${[...leads, ...thresholds.toReversed()].join("L")}Z` : "");
}

function show() {
  const { result, weakness, job } = session;
  const state = result.too_short ? "short" : result.watermarked ? "found" : "none";
  const verdict = job && state !== "found" ? "Gathering evidence…" : result.text.trim() ? result.verdict : "Waiting for text";
  if ($("verdict").textContent !== verdict) $("verdict").textContent = verdict;
  $("verdict-card").dataset.state = state;
  $("explanation").textContent = weakness && !job && state !== "found" && isCurrent() ? weakness : result.explanation;
  $("basis").textContent = basisOf(result);
  drawGauge(result);
  drawTrace(result.trace);
}

function markAge() {
  $("play").classList.toggle("stale", !isCurrent() && !session.job);
  $("play").dataset.scheme = session.context.scheme;
}

export function startVerdict() {
  on("waiting", markAge);
  on("result", markAge);
  on("result", show);
  on("job-over", () => session.result && show());
  on("refused", (reason) => {
    $("play").classList.remove("stale");
    $("verdict-card").dataset.state = "short";
    $("verdict").textContent = "Not checked";
    $("explanation").textContent = reason;
    $("basis").textContent = "";
    drawGauge({ score: 0, threshold: 1, chance: 0, too_short: true });
    drawTrace([]);
  });
  $("assisted").onchange = () => update({ assisted: $("assisted").checked });
  $("fpr").onchange = () => update({ fpr: Number($("fpr").value) });
}
