// Plotly, from this server, loaded after the first screen is up.

import { link } from "./api.js";
import { make } from "./dom.js";

let loading;
export const plotly = () =>
  (loading ??= new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("The charts could not be loaded. Reload the page."));
    document.head.append(make("script", { src: `${link.root}/pasa/plotly/plotly.min.js`, onload: () => resolve(window.Plotly), onerror }));
  }));

export const CLEAR = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
export const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
export const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // Plotly reads some HTML in labels
