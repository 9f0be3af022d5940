// Plotly, from this server, loaded after the first screen is up.

import { make } from "./dom.js";

let loading;

export function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      loading = null;
      reject(new Error("The charts could not be loaded."));
    };
    const onload = () => resolve(window.Plotly);
    document.head.append(make("script", { src: "page/plotly/plotly.min.js", onload, onerror }));
  });
  return loading;
}

export const CLEAR = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
export const CONFIG = { displayModeBar: false, responsive: true, showTips: false };
export const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // Plotly reads some HTML
