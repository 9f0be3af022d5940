// A result's text with its matches and passages as elements, for where no text box lies on top.

import { colour, hueOf, SHADES, shadeOf } from "./colours.js";
import { make } from "./dom.js";

function withMatches(result, from, to) {
  const { words, asked } = result;
  const nodes = document.createDocumentFragment();
  let done = from;
  words.state.forEach((state, word) => {
    if (state !== "match" || words.from[word] < from || words.to[word] > to) return;
    const hue = hueOf(result, word);
    const match = make("span", { className: "match" }, asked.text.slice(words.from[word], words.to[word]));
    match.style.cssText = `background:${colour(hue, SHADES[shadeOf(result, word)])};border-bottom:2px solid ${colour(hue)}`;
    nodes.append(asked.text.slice(done, words.from[word]), match);
    done = words.to[word];
  });
  nodes.append(asked.text.slice(done, to));
  return nodes;
}

export function markedUp(result) {
  const whole = make("div", { className: "passage", dir: "auto" });
  let done = 0;
  for (const [from, to] of result.passages) {
    whole.append(withMatches(result, done, from), make("span", { className: "part" }, withMatches(result, from, to)));
    done = to;
  }
  whole.append(withMatches(result, done, result.asked.text.length));
  return whole;
}
