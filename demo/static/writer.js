// The prompt, the settings, and models writing into the editor.

import { base64, call, stream, watchDownload } from "./api.js";
import { $, guarded, notify } from "./dom.js";
import { DEFAULTS, emit, on, ownContext, rememberSettings, say, schemeFields, session, settingsOf, update, withKey } from "./session.js";
import { keepStep, markStep } from "./trail.js";

const SAMPLING = ["max_tokens", "temperature", "top_p"];
const GREEDY = "At temperature 0 the model always takes its top word. The key has no choice to make, so this text carries no exact mark.";

function number(id) {
  if ($(id).validity.badInput) throw new Error(`${$(id).labels[0].textContent} must be a number.`);
  return $(id).value === "" ? null : Number($(id).value);
}

/** The order for one text. A field left empty takes the scheme's default. */
export function writingOrder(prompt, context, watermark = true, mode = "exact") {
  if (prompt.length > session.opening.limits.prompt) throw new Error(`The prompt is over the limit of ${session.opening.limits.prompt.toLocaleString()} characters.`);
  const options = Object.fromEntries([...SAMPLING, "seed"].map((name) => [name, number(name)]));
  options.mode = session.opening.modes[context.scheme].includes(mode) ? mode : "exact";
  options.watermark = watermark && (options.temperature !== 0 || options.mode === "strong");
  return { prompt, context: withKey(context), options };
}

/** Run a job that writes into the editor, which is read-only meanwhile. Stop ends it. */
export async function runJob(order, activity, onUpdate) {
  const setJob = (job) => {
    const hadFocus = [$("generate"), $("stop")].includes(document.activeElement);
    session.job = job;
    $("text").readOnly = $("generate").hidden = Boolean(job);
    $("stop").hidden = !job;
    $("play").classList.toggle("busy", Boolean(job));
    if (hadFocus) $(job ? "stop" : "generate").focus();
  };
  let started = false;
  notify(null);
  keepStep();
  setJob(new AbortController());
  const { job } = session;
  say("Starting…");
  watchDownload(() => !started && session.job === job, say, "Waiting for the model…");
  try {
    await stream(order, (news) => {
      onUpdate(news, !started);
      started = true;
      say(activity);
    }, job.signal);
  } finally {
    setJob(null);
    say();
    emit("job-over");
  }
}

const generate = guarded(async (event) => {
  event.preventDefault();
  if (session.job) return;
  const context = ownContext(session.context);
  const order = writingOrder($("prompt").value, context, true, $("mode").value);
  let weakness = null;
  try {
    await runJob(order, "Writing…", (news, isFirst) => {
      if (isFirst) {
        update({ text: news.text, context, tries: 1, note: order.options.watermark ? "Written with your key. Try editing it." : "" });
        rememberSettings(context);
      }
      update({ text: news.text.replace(/\r\n?/g, "\n") });
      session.weakness = weakness = order.options.watermark ? news.weakness : GREEDY;
    });
  } finally {
    if (weakness !== null) markStep("Generated");
  }
});

const changeSettings = (changes) => update({ context: { ...session.context, ...changes }, tries: 1, picked: true });

export function startWriter() {
  const form = $("writer");
  form.onsubmit = generate;
  $("stop").onclick = () => session.job?.abort();
  $("prompt").addEventListener("keydown", (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && generate(event));
  $("model-name").textContent = `Model: ${session.opening.model}`;
  $("max_tokens").max = session.opening.limits.tokens;
  for (const radio of form.elements.scheme) radio.onchange = () => changeSettings({ scheme: radio.value, profile: "" });
  for (const field of schemeFields()) field.onchange = guarded(() => changeSettings({ [field.id]: number(field.id) ?? DEFAULTS[field.id] }));
  $("choose-profile").onclick = () => $("profile-file").click();
  $("drop-profile").onclick = () => changeSettings({ profile: "" });
  $("profile-file").onchange = guarded(async ({ target }) => {
    const content = await base64(target.files[0]).finally(() => (target.value = ""));
    changeSettings(await call("load_profile", { content }));
  });
  on("context", () => {
    const settings = settingsOf(session.context);
    form.elements.scheme.value = settings.scheme;
    for (const field of schemeFields()) Object.assign(field, { value: settings[field.id], disabled: Boolean(settings.profile) || field.dataset.scheme !== settings.scheme });
    for (const name of SAMPLING) $(name).placeholder = session.opening.sampling[settings.scheme][name];
    $("mode").disabled = session.opening.modes[settings.scheme].length < 2;
    $("drop-profile").hidden = !settings.profile;
  });
}
