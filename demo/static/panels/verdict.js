// The verdict, the gauge, and S and τ along the text. With no answer for the shown document, it says that it is waiting.

import { $, setText, setValue } from "../lib/dom.js";
import { basis, comparison, scoreAndThreshold, toneOf } from "../lib/format.js";
import { answer } from "../state/checks.js";
import { shown } from "../state/history.js";
import { prefer } from "../state/preferences.js";
import { state, watch } from "../state/store.js";

function drawGauge(found) {
  const { score, threshold, chance } = found;
  // The scale follows chance rather than τ, so that τ is seen to move with the false-alarm rate.
  const spread = Math.sqrt(Math.max(chance, 4));
  const low = Math.max(0, Math.min(chance - 3.5 * spread, score - 0.5 * spread));
  const high = Math.max(chance + 10 * spread, score + spread, threshold + spread);
  const [shownScore, shownThreshold] = scoreAndThreshold(found);
  const pins = {
    score: `S = ${shownScore}, ${score >= threshold ? "past" : "short of"} τ`,
    threshold: `τ = ${shownThreshold}`,
    chance: `chance ${Math.round(chance)}`,
  };
  for (const [name, label] of Object.entries(pins)) {
    $("gauge").style.setProperty(`--${name}`, `${(100 * (found[name] - low)) / (high - low)}%`);
    setText($("gauge").querySelector(`.pin.${name}`), label);
  }
  Object.assign($("gauge"), { ariaValueMax: high, ariaValueNow: score, ariaValueText: comparison(found) });
}

function drawTrace(trace) {
  const top = Math.max(1, ...trace.flatMap(([, score, threshold]) => [score, threshold]));
  const line = (height) =>
    trace.map((row, at) => `${(300 * at) / Math.max(trace.length - 1, 1)},${58 - (56 * height(row)) / top}`);
  const [scores, thresholds, leads] = [
    line((row) => row[1]),
    line((row) => row[2]),
    line((row) => Math.max(row[1], row[2])),
  ];
  $("trace").querySelector(".score").setAttribute("points", scores.join(" "));
  $("trace").querySelector(".threshold").setAttribute("points", thresholds.join(" "));
  $("trace")
    .querySelector(".lead")
    .setAttribute("d", trace.length ? `M${[...leads, ...thresholds.toReversed()].join("L")}Z` : "");
}

function whyPending({ alternatives, settings }, outage) {
  if (outage) return `${outage} Your text is safe here, and the page keeps trying.`;
  if (alternatives.length) return `Trying the ${alternatives.length + 1} settings that it may have been marked with.`;
  const isSlow = state.opening.schemes[settings.scheme].needs_surrogate || state.preferences.assisted;
  return isSlow ? "A small model is reading the text. The first time, it has to be downloaded." : "";
}

/** [tone, verdict, explanation] */
function wording(answered, document, isWriting, outage) {
  if (!document.text.trim())
    return ["short", "Waiting for text", "Paste or drop a text, pick an example, or generate one."];
  if (!answered) return ["pending", "Checking…", whyPending(document, outage)];
  if (answered.refusal) return ["short", "Not checked", answered.refusal];
  const found = answered.result;
  if (found.watermarked) return ["found", found.verdict, found.explanation];
  if (isWriting) return [toneOf(found), "Gathering evidence…", ""];
  return [toneOf(found), found.verdict, document.faintness ?? found.explanation];
}

function draw(answered, document, isWriting, outage) {
  const [tone, verdict, explanation] = wording(answered, document, isWriting, outage);
  const found = answered?.result;
  // The style sheet shows these for a blink longer, so that quick answers do not flicker.
  for (const node of tone === "pending" && $("verdict-card").dataset.tone !== tone
    ? [$("verdict"), $("explanation"), $("basis")]
    : []) {
    node.dataset.last = node.textContent;
    node.classList.toggle("was-found", $("verdict-card").dataset.tone === "found");
  }
  for (const id of ["verdict-card", "short-verdict"]) $(id).dataset.tone = tone;
  setText($("verdict"), verdict);
  setText($("explanation"), explanation);
  setText($("basis"), found ? basis(found, state.opening) : "");
  setText($("short-verdict"), found && document.text ? `${verdict} · ${comparison(found)}` : verdict);
  $("gauge").ariaHidden = !found;
  if (!found) return;
  drawGauge(found);
  drawTrace(found.trace);
}

export function startVerdict() {
  $("fpr").onchange = () => prefer({ fpr: Number($("fpr").value) });
  $("assisted").onchange = () => prefer({ assisted: $("assisted").checked });
  const announce = () =>
    setText(
      $("announcement"),
      $("verdict-card").dataset.tone === "pending" ? $("announcement").textContent : $("verdict").textContent,
    );
  watch(
    (state) => [answer(state), shown(state), Boolean(state.job?.draft), state.outage],
    (...given) => {
      draw(...given);
      announce();
    },
  );
  watch(
    (state) => [state.preferences, shown(state).settings.scheme],
    ({ fpr, assisted }, scheme) => {
      const { can_be_assisted, needs_surrogate } = state.opening.schemes[scheme];
      setValue($("fpr"), fpr);
      $("assisted").checked = assisted;
      $("assisted").parentNode.hidden = !can_be_assisted;
      $("legend-overflow").hidden = !needs_surrogate;
      $("legend-repeat").hidden = needs_surrogate;
    },
  );
}
