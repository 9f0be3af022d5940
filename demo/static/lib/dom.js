// Small helpers for the page. Text only ever enters it as text nodes.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

/** These two leave an element alone if nothing changed, which keeps its caret, and spares screen readers a repeat. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setValue(field, value) {
  if (field.value !== String(value)) field.value = value;
}

export const pause = (delay) => new Promise((resolve) => setTimeout(resolve, delay));

export function debounce(action, delay) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
}

/** Have `button` ask for a file through the hidden `input`. */
export function onFileChosen(button, input, take) {
  button.onclick = () => input.click();
  input.onchange = () => {
    const [file] = input.files;
    input.value = "";
    if (file) take(file);
  };
}
