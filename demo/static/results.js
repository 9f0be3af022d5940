// The committed measurements, drawn when their tab is first opened.

import { call } from "./api.js";
import { $, guarded, make } from "./dom.js";
import { CLEAR, CONFIG, plotly } from "./plots.js";
import { on } from "./session.js";

function table(title, [head, ...rows]) {
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const grid = make("table", {}, make("thead", {}, line("th", head)), make("tbody", {}, ...rows.map((row) => line("td", row))));
  return make("div", { className: "scrolls card", tabIndex: 0, role: "group", ariaLabel: title }, grid);
}

export function startResults() {
  on("tab", guarded(async (name) => {
    if (name !== "results" || $("results").childElementCount) return;
    const [{ sections }, Plotly] = await Promise.all([call("results"), plotly()]);
    $("results").replaceChildren();
    for (const { title, note, rows, figures } of sections) {
      const charts = figures.map(() => make("div", { className: "chart card" }));
      $("results").append(make("h2", {}, title), make("p", {}, note), rows.length ? table(title, rows) : "", make("div", { className: "charts" }, ...charts));
      figures.forEach(({ data, layout }, at) => Plotly.newPlot(charts[at], data, { ...layout, ...CLEAR }, CONFIG));
    }
  }));
}
