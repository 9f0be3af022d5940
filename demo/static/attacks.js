// One-click attacks, on the selection or on the whole text.

import { call } from "./api.js";
import { $, guarded, percent } from "./dom.js";
import { replaceRange } from "./editor.js";
import { session, update } from "./session.js";
import { keepStep, markStep } from "./trail.js";
import { runJob } from "./writer.js";

const WITH_MODEL = { replace: "Replacing words…", paraphrase: "Paraphrasing…", translate: "Translating into French and back…" };

const attack = guarded(async (button) => {
  if (session.job) return;
  const [box, before, name] = [$("text"), session.text, button.dataset.attack];
  const selected = before.slice(box.selectionStart, box.selectionEnd);
  const text = selected.trim() || before.trim();
  if (!text) throw new Error("There is no text to attack yet. Pick an example, or generate some.");
  const from = before.indexOf(text, selected.trim() ? box.selectionStart : 0);
  const order = { attack: name, text, strength: $("strength").value / 100 };
  let after = text;
  if (name in WITH_MODEL) {
    const shown = (text) => before.slice(0, from) + text + before.slice(from + order.text.length);
    let job;
    try {
      await runJob(order, WITH_MODEL[name], (news) => {
        job = session.job;
        update({ text: shown((after = news.text)) });
      });
    } finally {
      update({ text: before }); // a stopped or failed attack leaves the text as it was
    }
    if (!job || job.signal.aborted) return;
  } else {
    after = await call("edit", order);
    if (session.text !== before) return;
    keepStep();
  }
  replaceRange(from, from + text.length, after);
  update({ note: "" });
  markStep(`${button.textContent.split(" ")[0]} ${percent(order.strength)}`, { changes: true });
});

export function startAttacks() {
  for (const button of $("attacks").children) button.onclick = () => attack(button);
  $("strength").oninput = () => ($("strength-shown").textContent = `${$("strength").value}%`);
}
