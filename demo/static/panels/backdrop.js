// The highlights. Behind the text box lies the same text as one node, whose ranges are painted, so both wrap alike.

import { colour, hueOf, PALETTE, SHADES, shadeOf } from "../lib/colours.js";
import { $ } from "../lib/dom.js";
import { firstWhere, sharedEnds } from "../lib/text.js";
import { chosenPlace } from "../state/attention.js";
import { recentResult } from "../state/checks.js";
import { shown } from "../state/history.js";
import { state, watch } from "../state/store.js";

const END = "\u200b"; // keeps a final empty line as tall as the text box's
const MARGIN = 120; // pixels beyond the view that are painted too
const UNDER = { part: -2, guide: -1, lit: 1 };
const node = new Text(END);
const probe = new Range();
let frame = 0;

function boxOf(from, to = from + 1) {
  probe.setStart(node, Math.min(from, node.length - 1));
  probe.setEnd(node, Math.min(Math.max(to, from + 1), node.length));
  return probe.getBoundingClientRect();
}

const firstBelow = (y) => firstWhere(node.length - 1, (offset) => boxOf(offset).bottom > y);

/** The offset of the character at a point of the screen, or null. */
export function offsetAt(x, y) {
  for (let offset = firstBelow(y); offset < node.length - 1; offset++) {
    const box = boxOf(offset);
    if (box.top > y) break;
    if (box.left <= x && x <= box.right) return offset;
  }
  return null;
}

export function scrollTo({ from, to }) {
  const [box, view] = [boxOf(from, to), $("scroller").getBoundingClientRect()];
  if (box.top < view.top || box.bottom > view.bottom) $("scroller").scrollTop += box.top - view.top - 40;
}

/** [name, from, to] of each highlight in a stretch. The words of a recent result follow the edit made since. */
function* highlights(first, last) {
  const [found, { text, guide }, place] = [recentResult(state), shown(state), chosenPlace(state)];
  if (guide) yield ["guide", guide.from, guide.to];
  if (!found) return;
  const { words, asked } = found;
  const [head, tail] = asked.text === text ? [text.length, 0] : sharedEnds(asked.text, text);
  const moved = (offset) => (offset <= head ? offset : Math.max(offset + text.length - asked.text.length, head));
  for (const [from, to] of found.passages) yield ["part", moved(from), moved(to)];
  for (
    let word = firstWhere(words.to.length, (at) => moved(words.to[at]) > first);
    moved(words.from[word]) < last;
    word++
  ) {
    if (words.to[word] > head && words.from[word] < asked.text.length - tail) continue;
    const to = moved(words.to[word]);
    const range = [to - words.to[word] + words.from[word], to];
    const kind = words.state[word];
    if (kind === "match") yield [`match-${hueOf(found, word)}-${shadeOf(found, word)}`, ...range];
    if (kind === "repeat" || kind === "overflow") yield [kind, ...range];
    if (words.cluster[word] === place?.cluster) yield ["lit", ...range];
  }
}

function paint() {
  const view = $("scroller").getBoundingClientRect();
  const painted = new Map();
  for (const [name, startOffset, endOffset] of highlights(
    firstBelow(view.top - MARGIN),
    firstBelow(view.bottom + MARGIN),
  )) {
    if (!painted.has(name)) painted.set(name, Object.assign(new Highlight(), { priority: UNDER[name] ?? 0 }));
    painted.get(name).add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
  }
  CSS.highlights.clear();
  for (const [name, highlight] of painted) CSS.highlights.set(name, highlight);
}

function paintSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

export function startBackdrop() {
  $("backdrop").append(node);
  watch(
    (state) => [shown(state).text],
    (text) => {
      const [head, tail] = sharedEnds(node.data, text + END);
      node.replaceData(head, node.length - head - tail, (text + END).slice(head, text.length + 1 - tail));
    },
  );
  if (!CSS.highlights) return; // an old browser still gets the verdict

  const sheet = new CSSStyleSheet();
  PALETTE.forEach((_, hue) => {
    SHADES.forEach((alpha, shade) => {
      const look = `background-color: ${colour(hue, alpha)}; text-decoration: underline 2px ${colour(hue)}`;
      sheet.insertRule(`#backdrop::highlight(match-${hue}-${shade}) { ${look} }`);
    });
  });
  document.adoptedStyleSheets.push(sheet);
  watch((state) => [shown(state).text, shown(state).guide, recentResult(state), chosenPlace(state)], paintSoon);
  $("scroller").onscroll = paintSoon;
  new ResizeObserver(paintSoon).observe($("scroller"));
}
