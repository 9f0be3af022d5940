// A result, drawn on its text. The editor, the comparison and the report all use this.

import { make, sharedEnds } from "./dom.js";

export const PALETTE = ["#2f7ed8", "#e8892b", "#1fa37c", "#d9508a", "#8b63d6", "#c7a500", "#12a5c4", "#dd5644", "#6fa82c", "#b8763f", "#5f6fe0", "#bd5bc9"];
export const colour = (index) => PALETTE[index % PALETTE.length];
export const colourOf = (result, token) => colour(result.scheme === "paper" ? token.cluster : result.atlas.colour[token.cluster]);

/** Nodes for `text`, which may have been edited since `result`: the changed stretch is left plain. */
export function highlighted(result, text = result.text) {
  const [head, tail] = text === result.text ? [text.length, 0] : sharedEnds(result.text, text);
  const shift = text.length - result.text.length;
  const whole = document.createDocumentFragment();
  const parts = (result.part ? result.parts : []).map(([start, end]) => ({ start, end, node: make("span", { className: "part" }) }));
  let done = 0;
  for (const token of result.tokens) {
    const moved = token.to <= head ? 0 : token.from >= result.text.length - tail ? shift : null;
    if (moved === null || token.state === "unscored") continue;
    const to = token.to + moved;
    const from = to - text.slice(token.from + moved, to).trimStart().length;
    if (from === to) continue;
    const part = parts.find(({ start, end }) => token.start >= start && token.end <= end)?.node;
    const inside = Boolean(part);
    (inside && part.parentNode ? part : whole).append(text.slice(done, from));
    if (inside && !part.parentNode) whole.append(part);
    const span = make("span", { className: token.state, token }, text.slice(from, to));
    const shade = result.scheme === "paper" ? 34 : Math.min(10 + 5.5 * token.evidence, 58);
    const style = token.match ? `--hue:${colourOf(result, token)};--shade:${Math.round(shade)}%` : "";
    if (style) span.setAttribute("style", style);
    span.look = `\0${token.state}${style} ${text.slice(from, to)}`;
    (inside ? part : whole).append(span);
    done = to;
  }
  whole.append(text.slice(done));
  return whole;
}
