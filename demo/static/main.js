// Starts each panel, and opens on the first example.

import { call, link } from "./api.js";
import { startAttacks } from "./attacks.js";
import { startCompare } from "./compare.js";
import { $, guarded, notify, recall } from "./dom.js";
import { startDownloads } from "./downloads.js";
import { showExample, startEditor } from "./editor.js";
import { startExplainer } from "./explainer.js";
import { startKeys, takeToken } from "./keys.js";
import { startMap } from "./map.js";
import { startResults } from "./results.js";
import { DEFAULTS, emit, schemeFields, session } from "./session.js";
import { startTrail } from "./trail.js";
import { startVerdict } from "./verdict.js";
import { startWords } from "./words.js";
import { startWriter } from "./writer.js";

function startTabs(page) {
  const tabs = [...page.querySelectorAll("[role=tab]")];
  tabs.forEach((tab, at) => {
    tab.onclick = () => {
      for (const other of tabs) {
        other.ariaSelected = other === tab;
        $(other.getAttribute("aria-controls")).hidden = other !== tab;
      }
      emit("tab", tab.getAttribute("aria-controls"));
    };
    tab.onkeydown = ({ key }) => {
      const next = tabs.at((at + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0)) % tabs.length);
      if (next !== tab) [next.focus(), next.click()];
    };
  });
}

function startMenus(page) {
  const menus = [...page.querySelectorAll(".menu")];
  document.addEventListener("click", ({ target }) => menus.forEach((menu) => (menu.open &&= menu.contains(target))));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && menus.forEach((menu) => (menu.open = false)));
  $("notice-close").onclick = () => notify(null);
}

export const start = guarded(async (page, server, root) => {
  Object.assign(link, { server, root });
  startTabs(page);
  startMenus(page);
  for (const field of schemeFields()) DEFAULTS[field.id] = Number(field.value);
  takeToken();
  session.opening = await call("opening", { token: recall("token", "") });
  for (const startPanel of [startKeys, startEditor, startVerdict, startTrail, startMap, startWords, startWriter, startAttacks, startCompare, startExplainer, startResults, startDownloads]) startPanel();
  showExample(session.opening.examples[0]);
});
