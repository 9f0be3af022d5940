// The UMAP plot: every cluster faintly, the text's clusters boldly, and the one in focus ringed.

import { colour, hueOf } from "../lib/colours.js";
import { $, debounce, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { CLEAR, CONFIG, inert, plotly } from "../lib/plots.js";
import { choosePlace, chosenPlace, lookUp, wordInFocus } from "../state/attention.js";
import { recentResult, result } from "../state/checks.js";
import { attempt, state, watch } from "../state/store.js";

const HINT = "Large dots are this text's matches. Click one to find its words; drag to zoom, double-click to go back.";
const WHOLE = [-0.04, 1.04];
const backgrounds = new WeakMap();
let drawn = { atlas: null, at: 0 };

function dots(atlas, points, marker, clusters = points.map((point) => atlas.cluster[point])) {
  const column = (values) => points.map((point) => values[point]);
  const customdata = points.map((point, at) => [point, clusters[at]]);
  const [x, y, text] = [column(atlas.x), column(atlas.y), column(atlas.label).map(inert)];
  return { type: "scatter", mode: "markers", x, y, text, hoverinfo: "text", marker, customdata };
}

/** Faint through its colour: a marker's own opacity makes the browser composite each dot apart, on every frame. */
function background(atlas) {
  if (!backgrounds.has(atlas)) {
    const median = (values) => values.sort((first, second) => first - second)[values.length >> 1];
    const traces = [...new Set(atlas.colour)].map((hue) => {
      const points = atlas.drawn.filter((point) => atlas.colour[point] === hue);
      return dots(atlas, points, { size: 5, color: colour(hue, 0.3) });
    });
    const labels = atlas.regions.map((name, region) => {
      const middle = (values) => median(values.filter((_, point) => atlas.region[point] === region));
      return { x: middle(atlas.x), y: middle(atlas.y), text: inert(name), showarrow: false, font: { size: 11 } };
    });
    backgrounds.set(atlas, { traces, labels });
  }
  return backgrounds.get(atlas);
}

function textDots(found) {
  const { point, cluster, evidence, state: kind } = found.words;
  const strongest = new Map();
  point.forEach((at, word) => {
    if (at >= 0 && kind[word] !== "unscored" && !(evidence[strongest.get(at)] >= evidence[word]))
      strongest.set(at, word);
  });
  const isMatch = (word) => kind[word] === "match";
  const words = [...strongest.values()].sort((first, second) => isMatch(first) - isMatch(second));
  const marker = {
    size: words.map((word) => (isMatch(word) ? 8 + Math.min(evidence[word], 8) * 0.7 : 5.5)),
    color: words.map((word) => colour(hueOf(found, word))),
    symbol: words.map((word) => (isMatch(word) ? "circle" : "circle-open")),
    line: { width: words.map((word) => (isMatch(word) ? 0 : 1.2)) },
  };
  return dots(
    found.atlas,
    words.map((word) => point[word]),
    marker,
    words.map((word) => cluster[word]),
  );
}

function figure(found) {
  const atlas = found?.atlas ?? drawn.atlas;
  const [{ traces, labels }, word] = [background(atlas), wordInFocus(state)];
  const focus = word < 0 ? chosenPlace(state) : { point: found.words.point[word], cluster: found.words.cluster[word] };
  const ringed = focus?.point >= 0 ? [focus.point] : [];
  const members =
    focus && !atlas.is_of_words ? atlas.drawn.filter((point) => atlas.cluster[point] === focus.cluster) : [];
  const { color: ink, backgroundColor } = getComputedStyle($("map").parentNode);
  const data = [
    ...traces,
    dots(atlas, members, { size: 4.5, color: colour(focus?.cluster ?? 0, 0.6) }),
    found ? textDots(found) : dots(atlas, [], {}),
    {
      ...dots(atlas, ringed, { size: 24, symbol: "circle-open", color: ink, line: { width: 2.5 } }),
      hoverinfo: "skip",
    },
  ];
  const callouts = ringed.map((point) => {
    const look = { showarrow: false, font: { size: 13 }, bgcolor: backgroundColor, bordercolor: ink, borderpad: 3 };
    const yshift = atlas.y[point] > 0.85 ? -28 : 28;
    return { x: atlas.x[point], y: atlas.y[point], text: `<b>${inert(atlas.label[point])}</b>`, yshift, ...look };
  });
  const axis = (name) => ({
    visible: false,
    range: [...(atlas === drawn.atlas ? $("map").layout[name].range : WHOLE)],
  });
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  const frame = { margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, hovermode: "closest", dragmode, ...CLEAR };
  return [atlas, data, { ...frame, xaxis: axis("xaxis"), yaxis: axis("yaxis"), annotations: [...labels, ...callouts] }];
}

const draw = attempt(async () => {
  const Plotly = await plotly();
  if (state.tab !== "play" || !(recentResult(state) || drawn.atlas)) return;
  const [[atlas, data, layout], isNew] = [figure(recentResult(state)), !drawn.atlas];
  drawn = { atlas, at: Date.now() };
  await Plotly.react($("map"), data, layout, { ...CONFIG, doubleClick: false });
  if (!isNew) return;
  $("map").on("plotly_click", ({ points: [{ customdata }] }) => {
    choosePlace(chosenPlace(state)?.point === customdata[0] ? null : { point: customdata[0], cluster: customdata[1] });
  });
  $("map").on("plotly_doubleclick", () =>
    Plotly.relayout($("map"), { "xaxis.range": [...WHOLE], "yaxis.range": [...WHOLE] }),
  );
  new ResizeObserver(() => state.tab === "play" && Plotly.Plots.resize($("map"))).observe($("map"));
});

function drawNote(found, place) {
  if (!place) return setText($("map-note"), HINT);
  if (place.missing) return setText($("map-note"), `“${place.missing}” is not on the map.`);
  if (!found) return setText($("map-note"), "");
  const name = found.atlas.is_of_words ? `“${found.atlas.label[place.point]}”` : `Cluster ${place.cluster}`;
  const times = found.words.cluster.filter((cluster) => cluster === place.cluster).length;
  setText($("map-note"), `${name}: ${count(times, "time")} in this text.${place.note ?? ""}`);
}

const search = attempt(async () => {
  const [word, found] = [$("search").value.trim(), recentResult(state)];
  const place = word && found && (await lookUp(found, word));
  if (word !== $("search").value.trim()) return;
  const note =
    place && place.known_as !== word.toLowerCase() ? ` The word is known by its start, “${place.known_as}”.` : "";
  choosePlace(word ? { ...(place || { missing: word }), note } : null);
});

export function startMap() {
  // Drawing takes longer than a keystroke, so it waits for a pause, or for a second or two of streaming text.
  const [drawSoon, drawLater] = [debounce(draw, 60), debounce(draw, 500)];
  const isDue = (found) => (found && found.atlas !== drawn.atlas) || (state.job && Date.now() - drawn.at > 1500);
  watch(
    (state) => [recentResult(state), state.selection],
    (found) => (isDue(found) ? draw : drawLater)(),
  );
  watch((state) => [state.pointed === null ? -1 : wordInFocus(state), chosenPlace(state), state.tab], drawSoon);
  watch((state) => [result(state), chosenPlace(state)], drawNote);
  $("search").oninput = debounce(search, 200);
}
