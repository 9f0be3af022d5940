// The text box, with its examples, files, undo and redo.

import { $, make, onFileChosen, setText, setValue } from "../lib/dom.js";
import { pointAt, select } from "../state/attention.js";
import { clear, openFile, redo, showExample, type, undo } from "../state/editing.js";
import { shown } from "../state/history.js";
import { markText } from "../state/jobs.js";
import { state, watch } from "../state/store.js";
import { offsetAt, scrollTo, startBackdrop } from "./backdrop.js";

const box = $("text");
const selection = () => ({ from: box.selectionStart, to: box.selectionEnd });

/** The browser's own undo knows nothing of examples and attacks, and would splice old text into new. */
function takeOverUndo() {
  const isOurs = (node) =>
    node.matches(".document-text") ||
    !node.matches("textarea, input:is([type=text], [type=search], [type=number], [type=password])");
  document.addEventListener("keydown", (event) => {
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.isComposing || !["z", "y"].includes(letter)) return;
    if (state.tab !== "play" || !isOurs(event.target)) return;
    event.preventDefault();
    (letter === "y" || event.shiftKey ? redo : undo)();
  });
  let focused = null; // the browser's undo may move the focus here from another field
  document.addEventListener("focusin", ({ target }) => setTimeout(() => (focused = target)));
  document.addEventListener("beforeinput", (event) => {
    if (!event.inputType.startsWith("history") || !event.target.matches(".document-text")) return;
    event.preventDefault();
    if (focused === event.target) (event.inputType === "historyUndo" ? undo : redo)();
  });
}

function takeFiles() {
  const carriesFile = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => carriesFile(event) && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    if (state.tab === "play") openFile(event.dataTransfer.files[0]);
  });
  onFileChosen($("choose-file"), $("text-file"), openFile);
}

function drawText(text, chosen) {
  setValue(box, text);
  const { from, to } = chosen ?? { from: box.selectionEnd, to: box.selectionEnd };
  if (from !== box.selectionStart || to !== box.selectionEnd) box.setSelectionRange(from, to);
  for (const chip of $("examples").children) chip.ariaPressed = chip.example.text === text;
  if (state.job?.draft?.label === "Generated") $("scroller").scrollTop = $("scroller").scrollHeight;
}

function drawStatus(job, note) {
  const [received, total] = (job?.download ?? []).map((bytes) => Math.round(bytes / 1e6).toLocaleString());
  setText($("status"), total ? `Downloading a model, once: ${received} of ${total} MB` : (job?.activity ?? note));
  $("stop").hidden = !job?.stop;
  box.readOnly = Boolean(job);
}

export function startEditor() {
  startBackdrop();
  takeOverUndo();
  takeFiles();
  const chip = (example) =>
    make("button", { example, className: "chip", onclick: () => showExample(example) }, example.name);
  $("examples").append(...state.opening.examples.map(chip));
  $("clear").onclick = () => {
    clear();
    box.focus();
  };
  $("undo").onclick = undo;
  $("redo").onclick = redo;
  $("mark-text").onclick = markText;
  $("stop").onclick = () => state.job?.stop();
  box.oninput = ({ isComposing, inputType }) => {
    const isBrowsersUndo = inputType?.startsWith("history"); // a script can start one that cannot be cancelled
    if (!isBrowsersUndo) type(box.value, selection(), { isComposing, isPasted: /Paste|Drop/.test(inputType) });
    setValue(box, shown(state).text);
  };
  document.addEventListener("selectionchange", () => document.activeElement === box && select(selection()));
  box.onmousemove = ({ clientX, clientY }) => pointAt(offsetAt(clientX, clientY));
  box.onmouseleave = () => pointAt(null);
  box.onscroll = () => {
    $("scroller").scrollTop += box.scrollTop; // for a moment it had a line more than the backdrop
    box.scrollTop = 0;
  };

  watch((state) => [shown(state).text, state.selection], drawText);
  watch((state) => [state.job, shown(state).origin.note], drawStatus);
  watch(
    (state) => [state.reveal],
    (range) => range && scrollTo(range),
  );
  watch(
    ({ history, job }) => [!job && history.at > 0, !job && history.at < history.documents.length - 1],
    (canUndo, canRedo) => {
      $("undo").disabled = !canUndo;
      $("redo").disabled = !canRedo;
    },
  );
}
