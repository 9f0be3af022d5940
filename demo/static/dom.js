// Small helpers for the page. Text only ever enters it as text nodes.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function debounce(action, delay) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay, ...given);
  };
}

export function notify(message) {
  $("notice-text").textContent = message ?? "";
  $("notice").hidden = !message;
}

/** An event handler whose failure is shown to the visitor. */
export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    notify(error.message);
  }
};

export const figure = (value) => (Number.isInteger(value) ? String(value) : value.toFixed(1));
export const percent = (share) => `${Math.round(100 * share)}%`;

/** This browser's own memory. It may be switched off, and then lasts as long as the page. */
const unsaved = {};
export function recall(name, otherwise) {
  try {
    return unsaved[name] ?? JSON.parse(localStorage.getItem(`pasa.${name}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}
export function remember(name, value) {
  try {
    localStorage.setItem(`pasa.${name}`, JSON.stringify(value));
  } catch {
    unsaved[name] = value;
  }
}

/** How many items two sequences share at the start, and then at the end. */
export function sharedEnds(before, after) {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [head, tail];
}
