// A native textarea over a backdrop that carries the highlights.

import { base64, call } from "./api.js";
import { $, guarded, make, sharedEnds } from "./dom.js";
import { highlighted } from "./highlights.js";
import { DEFAULTS, emit, on, receive, session, update } from "./session.js";
import { keepStep, markStep, stepWith } from "./trail.js";

const UNDOABLE = 20_000; // characters; browsers are slow to insert more through their undo stack
let typedByScript = false;
let lit = null;

/** Touch only the nodes that differ: restyling every word would take longer than the detection. */
function paint() {
  const fresh = session.result ? highlighted(session.result, session.text) : make("div", {}, session.text);
  fresh.append("\u200b"); // keeps a final empty line as tall as the textarea's
  const [old, wanted] = [[...$("backdrop").childNodes], [...fresh.childNodes]];
  const looks = (nodes) => nodes.map((node) => (node.className === "part" ? Symbol() : (node.look ?? node.data)));
  const [head, tail] = sharedEnds(looks(old), looks(wanted));
  for (let at = 0; at < head; at++) old[at].token = wanted[at].token;
  for (let back = 1; back <= tail; back++) old.at(-back).token = wanted.at(-back).token;
  for (const node of old.slice(head, old.length - tail)) node.remove();
  const changed = document.createDocumentFragment();
  for (const node of wanted.slice(head, wanted.length - tail)) changed.append(node);
  $("backdrop").insertBefore(changed, old[old.length - tail] ?? null);
  if (lit !== null) light();
}

function light() {
  const spans = [...$("backdrop").querySelectorAll("span")];
  return spans.filter((span) => span.classList.toggle("lit", span.token?.cluster === lit));
}

function reveal(node) {
  if (node) $("scroller").scrollTo({ top: node.offsetTop - 40 });
}

/** Replace a stretch as if typed, so that undo brings it back. */
export function replaceRange(from, to, insert) {
  const [box, focused] = [$("text"), document.activeElement];
  const text = session.text.slice(0, from) + insert + session.text.slice(to);
  if (insert.length < UNDOABLE) {
    typedByScript = true;
    box.focus({ preventScroll: true });
    box.setSelectionRange(from, to);
    document.execCommand("insertText", false, insert);
    typedByScript = false;
    if (focused.dataset.attack) focused.focus();
  }
  update({ text });
}

/** Whether this is another text altogether, rather than an edit. */
function isUnrelated(before, after) {
  const pairs = (text) => {
    const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
    return new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`));
  };
  const [old, fresh] = [pairs(before), pairs(after)];
  const shared = [...fresh].filter((pair) => old.has(pair)).length;
  return old.size + fresh.size > 6 && shared <= 0.25 * Math.min(old.size, fresh.size);
}

function typed(event) {
  if (typedByScript) return;
  const text = $("text").value;
  const isKeystroke = Math.abs(text.length - session.text.length) < 3 && (event.data ?? "").length < 3 && !/Paste|history/.test(event.inputType);
  const known = !isKeystroke && stepWith(text);
  if (known && isUnrelated(session.text, text)) {
    update({ text, context: known.context, tries: known.tries, note: known.note });
  } else if (!isKeystroke && isUnrelated(session.text, text)) {
    keepStep();
    receive(text, text && "New text is checked with your own key.");
    return markStep(text.length > 1 ? "Pasted" : "Cleared");
  } else if (!text && session.context.example) {
    receive(text, "");
  } else {
    update({ text });
  }
  markStep("Edited", { merge: true });
}

const openFile = guarded(async (file) => {
  if (!file || session.job) return;
  const text = (await call("read_file", { name: file.name, content: await base64(file) })).replace(/\r\n?/g, "\n");
  keepStep();
  receive(text, file.name);
  markStep("File");
});

export function showExample({ name, text, scheme, note }) {
  if (session.job) return;
  keepStep();
  update({ text, note: `${note} Demo key.`, tries: 1, picked: false, context: { ...DEFAULTS, scheme, demo: true, example: true } });
  markStep(name);
  $("scroller").scrollTop = 0;
}

export function startEditor() {
  const box = $("text");
  let shownPart = false;
  on("text", () => {
    if (box.value !== session.text) box.value = session.text;
    paint();
    if (session.job) $("scroller").scrollTop = $("scroller").scrollHeight;
    for (const button of $("examples").children) button.ariaPressed = button.example.text === session.text;
  });
  on("result", () => {
    paint();
    const part = $("backdrop").querySelector(".part");
    if (part && !shownPart && document.activeElement !== box) reveal(part);
    shownPart = Boolean(part);
  });
  on("refused", paint);
  on("choose-cluster", (cluster) => {
    lit = cluster;
    const spans = light();
    reveal(spans[0]);
    emit("lit", spans.length);
  });

  box.addEventListener("input", typed);
  box.addEventListener("mousemove", ({ clientX, clientY }) => {
    emit("hover", document.elementsFromPoint(clientX, clientY).find((node) => node.token)?.token ?? null);
  });
  box.addEventListener("mouseleave", () => emit("hover", null));
  const carriesFile = (event) => event.dataTransfer.types.includes("Files");
  $("play").addEventListener("dragover", (event) => carriesFile(event) && event.preventDefault());
  $("play").addEventListener("drop", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    openFile(event.dataTransfer.files[0]);
  });
  $("choose-file").onclick = () => $("text-file").click();
  $("text-file").onchange = ({ target }) => openFile(target.files[0]).then(() => (target.value = ""));
  $("clear").onclick = () => {
    if (session.job) return;
    keepStep();
    receive("", "");
    box.focus();
  };
  $("examples").append(...session.opening.examples.map((example) => make("button", { example, className: "chip", onclick: () => showExample(example) }, example.name)));
}
