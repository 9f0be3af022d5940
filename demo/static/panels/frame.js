// The tabs, the menus and the notice.

import { $, setText } from "../lib/dom.js";
import { notify, showTab, watch } from "../state/store.js";

export function startFrame() {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  const panelOf = (tab) => tab.getAttribute("aria-controls");
  tabs.forEach((tab, at) => {
    tab.onclick = () => showTab(panelOf(tab));
    tab.onkeydown = ({ key }) => {
      const next = tabs.at((at + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0)) % tabs.length);
      if (next === tab) return;
      next.focus();
      next.click();
    };
  });
  watch(
    (state) => [state.tab],
    (shown) => {
      for (const tab of tabs) {
        tab.ariaSelected = panelOf(tab) === shown;
        $(panelOf(tab)).hidden = panelOf(tab) !== shown;
      }
    },
  );

  const closeMenus = (except) => {
    for (const menu of document.querySelectorAll(".menu")) menu.open &&= except.includes(menu);
  };
  document.addEventListener("click", (event) => closeMenus(event.composedPath()));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus([]));

  $("notice-close").onclick = () => notify("");
  watch(
    (state) => [state.notice],
    (notice) => {
      setText($("notice-text"), notice);
      $("notice").hidden = !notice;
    },
  );
  watch(
    (state) => [Boolean(state.job)],
    (isBusy) => {
      for (const control of document.querySelectorAll(".needs-idle")) control.disabled = isBusy;
    },
  );
}
