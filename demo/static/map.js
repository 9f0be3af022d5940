// The UMAP plot: every cluster faintly, the text's clusters boldly, and the one in focus ringed.

import { call } from "./api.js";
import { $, debounce, guarded } from "./dom.js";
import { colour, colourOf } from "./highlights.js";
import { CLEAR, CONFIG, inert, plotly } from "./plots.js";
import { emit, on, session, withKey } from "./session.js";

const HINT = "Large dots are this text's matches. Click a dot to find its words in the text.";
const AXIS = { visible: false, range: [-0.04, 1.04] };
const backgrounds = new WeakMap();
let hovered = null; // { point, cluster }
let chosen = null;

// Through the colour, since a marker's own opacity makes the browser composite each dot apart, on every frame.
const faint = (shade, alpha) => `rgba(${colour(shade).match(/\w\w/g).map((hex) => parseInt(hex, 16))},${alpha})`;

function dots(atlas, points, name, marker, clusters = points.map((point) => atlas.cluster[point])) {
  const column = (values) => points.map((point) => values[point]);
  const text = column(atlas.label).map(inert);
  return { type: "scatter", mode: "markers", name, x: column(atlas.x), y: column(atlas.y), text, hoverinfo: "text", marker, customdata: points.map((point, at) => [point, clusters[at]]) };
}

function background(atlas) {
  if (!backgrounds.has(atlas)) {
    const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
    const traces = [...new Set(atlas.colour)].map((shade) =>
      dots(atlas, atlas.drawn.filter((point) => atlas.colour[point] === shade), "clusters", { size: 5, color: faint(shade, 0.3) }));
    const labels = atlas.regions.map((name, region) => {
      const middle = (values) => median(values.filter((_, point) => atlas.region[point] === region));
      return { x: middle(atlas.x), y: middle(atlas.y), text: inert(name), showarrow: false, font: { size: 11 } };
    });
    backgrounds.set(atlas, { traces, labels });
  }
  return backgrounds.get(atlas);
}

function textDots(result) {
  const strongest = new Map();
  for (const token of result.tokens) {
    if (token.point >= 0 && token.state !== "unscored" && !(strongest.get(token.point)?.evidence >= token.evidence)) strongest.set(token.point, token);
  }
  const tokens = [...strongest.values()].sort((a, b) => a.match - b.match);
  const size = (token) => (token.match ? 8 + Math.min(token.evidence, 8) * 0.7 : 5.5);
  const marker = { size: tokens.map(size), color: tokens.map((token) => colourOf(result, token)), symbol: tokens.map((token) => (token.match ? "circle" : "circle-open")), line: { width: tokens.map((token) => (token.match ? 0 : 1.2)) } };
  return dots(result.atlas, tokens.map((token) => token.point), "text", marker, tokens.map((token) => token.cluster));
}

const draw = guarded(async () => {
  const Plotly = await plotly();
  const { result } = session;
  if (!result || $("play").hidden) return;
  const { atlas } = result;
  const { traces, labels } = background(atlas);
  const focus = hovered ?? chosen;
  const placed = focus?.point >= 0 ? [focus.point] : [];
  const ink = getComputedStyle($("map")).color;
  const members = focus && result.scheme === "paper" ? atlas.drawn.filter((point) => atlas.cluster[point] === focus.cluster) : [];
  const data = [
    ...traces,
    dots(atlas, members, "cluster", { size: 4.5, color: faint(focus?.cluster ?? 0, 0.6) }),
    textDots(result),
    { ...dots(atlas, placed, "focus", { size: 24, symbol: "circle-open", color: ink, line: { width: 2.5 } }), hoverinfo: "skip" },
  ];
  const callouts = placed.map((point) => ({ x: atlas.x[point], y: atlas.y[point], text: `<b>${inert(atlas.label[point])}</b>`, showarrow: false, yshift: atlas.y[point] > 0.85 ? -28 : 28, font: { size: 13 }, bgcolor: getComputedStyle($("map")).getPropertyValue("--card"), bordercolor: ink, borderpad: 3 }));
  const layout = { ...CLEAR, margin: { l: 0, r: 0, t: 0, b: 0 }, xaxis: { ...AXIS }, yaxis: { ...AXIS }, showlegend: false, hovermode: "closest", dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", uirevision: result.settings.map, annotations: [...labels, ...callouts] };
  const isNew = !$("map").data;
  await Plotly.react($("map"), data, layout, CONFIG);
  if (isNew) $("map").on("plotly_click", ({ points: [{ customdata: [point, cluster] }] }) => choose(chosen?.point === point ? null : { point, cluster }));
});

// Redrawing takes longer than a keystroke, so it waits for a pause, or for a second of streaming text.
const drawSoon = debounce(draw, 60);
const drawLater = debounce(draw, 450);

function choose(place) {
  chosen = place;
  emit("choose-cluster", place?.cluster ?? null);
  drawSoon();
}

export function startMap() {
  let [atlas, drawnAt] = [null, 0];
  $("map-note").textContent = HINT;
  on("result", (result) => {
    if (result.atlas !== atlas) choose(null);
    else if (!session.job) drawLater();
    else if (Date.now() - drawnAt > 1500) [drawnAt] = [Date.now(), drawSoon()];
    atlas = result.atlas;
  });
  on("job-over", drawLater);
  on("focus-token", ({ token, byMouse }) => {
    hovered = token;
    (byMouse ? drawSoon : drawLater)();
  });
  on("lit", (count) => {
    const name = chosen && (session.result.scheme === "paper" ? `Cluster ${chosen.cluster}` : `“${session.result.atlas.label[chosen.point]}”`);
    $("map-note").textContent = chosen ? `${name}: ${count === 1 ? "1 token" : `${count} tokens`} in this text.` : HINT;
    hovered = null;
  });
  on("tab", drawSoon);
  $("search").oninput = debounce(guarded(async () => {
    const word = $("search").value.trim();
    const place = word && session.result && (await call("word", { word, context: withKey(session.result.context), map: session.result.settings.map }));
    if (word !== $("search").value.trim()) return;
    choose(place || null);
    if (word && !place) $("map-note").textContent = `“${word}” is not on the map.`;
    else if (place && place.known_as !== word.toLowerCase()) $("map-note").append(` The word is known by its start, “${place.known_as}”.`);
  }), 200);
}
