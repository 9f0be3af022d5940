// The published measurements: the finding, one chart, and then the tables. They are drawn when first opened.

import { $, make } from "../lib/dom.js";
import { call } from "../lib/http.js";
import { CLEAR, CONFIG, plotly } from "../lib/plots.js";
import { attempt, watch } from "../state/store.js";

function table(title, [head, ...rows]) {
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const grid = make(
    "table",
    {},
    make("thead", {}, line("th", head)),
    make("tbody", {}, ...rows.map((row) => line("td", row))),
  );
  return make("div", { className: "scrolls card", tabIndex: 0, role: "group", ariaLabel: title }, grid);
}

async function draw(tab) {
  if (tab !== "results" || $("results").childElementCount) return;
  const [{ finding, sections }, Plotly] = await Promise.all([call("page/results"), plotly()]);
  const plot = (parent, { data, layout }) => {
    Plotly.newPlot(parent.appendChild(make("div", { className: "chart card" })), data, { ...layout, ...CLEAR }, CONFIG);
  };
  $("results").replaceChildren(make("h2", {}, finding.title), ...finding.paragraphs.map((text) => make("p", {}, text)));
  plot($("results"), finding.figure);
  for (const { title, note, rows, figures } of sections) {
    $("results").append(
      make("h2", {}, title),
      make("p", { className: "small" }, note),
      rows.length ? table(title, rows) : "",
    );
    if (!figures.length) continue;
    const charts = make("div", { className: "charts" });
    const more = $("results").appendChild(make("details", {}, make("summary", {}, "More charts"), charts));
    more.ontoggle = () => {
      for (const figure of charts.childElementCount ? [] : figures) plot(charts, figure);
    };
  }
}

export const startResults = () => watch((state) => [state.tab], attempt(draw));
