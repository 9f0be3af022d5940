// The prompt, the way of marking, and the settings for new text.

import { $, make, onFileChosen, setText, setValue } from "../lib/dom.js";
import { current } from "../state/history.js";
import { generate } from "../state/jobs.js";
import {
  applySettings,
  chooseScheme,
  dropProfile,
  loadProfile,
  prefer,
  setField,
  setSampling,
} from "../state/preferences.js";
import { modesOf, preferredSettings, same } from "../state/settings.js";
import { notify, state, watch } from "../state/store.js";

const SAMPLING = ["max_tokens", "temperature", "top_p", "seed"];
const TRADE = {
  strong: "Strong marking steers the wording, so the mark survives far more rewriting. The style shifts a little.",
  exact: "Exact marking leaves the model's choices as likely as they were. Strong survives far more rewriting.",
};

/** Pass on a field's number, or null if it is empty. A bad one is put back to what is in use. */
function onNumber(field, take) {
  field.onchange = () => {
    if (field.checkValidity()) return take(field.value === "" ? null : Number(field.value));
    notify(`${field.labels[0].firstChild.textContent}: ${field.validationMessage}`);
    drawValues();
  };
  return field;
}

function drawFields(scheme) {
  const { fields, offered_sizes } = state.opening.schemes[scheme];
  const sizes = make("select", { id: "clusters" }, ...offered_sizes.map((size) => make("option", {}, size)));
  const rows = Object.entries(fields).map(([name, { label, help, low, high, default: usual }]) => {
    const field = make("input", {
      id: name,
      type: "number",
      min: low,
      max: high,
      step: Number.isInteger(usual) ? 1 : "any",
    });
    return make(
      "label",
      { title: help },
      label,
      onNumber(field, (value) => setField(name, value)),
    );
  });
  onNumber(sizes, (size) => setField("clusters", size));
  $("scheme-fields").replaceChildren(
    ...(offered_sizes.length ? [make("label", {}, "Clusters, K", sizes)] : []),
    ...rows,
  );
}

function drawValues() {
  const { preferences, opening, profiles } = state;
  const [settings, about] = [preferredSettings(state), opening.schemes[preferences.scheme]];
  const fixed = profiles[settings.profile] ?? (opening.profile?.scheme === settings.scheme ? opening.profile : null);
  const { values, clusters } = fixed ?? settings;
  for (const field of $("scheme-fields").querySelectorAll("input, select")) {
    setValue(
      field,
      field.id === "clusters" ? (clusters ?? about.default_size) : (values[field.id] ?? about.fields[field.id].default),
    );
    field.disabled = Boolean(fixed);
  }
  for (const name of SAMPLING) {
    setValue($(name), preferences.sampling[name] ?? "");
    $(name).placeholder = about.sampling[name] ?? "random";
  }
  const loaded = profiles[preferences.profile];
  const source = loaded
    ? `${loaded.file} fixes the ${loaded.scheme} scheme's settings.`
    : "The server's profile fixes these settings.";
  setText($("profile-note"), loaded || fixed ? source : "");
  $("drop-profile").hidden = !loaded;
}

function drawMode(scheme, preferred) {
  const mode = modesOf(scheme).includes(preferred) ? preferred : modesOf(scheme)[0];
  for (const radio of document.getElementsByName("mode")) {
    radio.checked = radio.value === mode;
    radio.disabled = !modesOf(scheme).includes(radio.value);
  }
  setText($("trade"), modesOf(scheme).length > 1 ? TRADE[mode] : `The ${scheme} scheme has only exact marking.`);
}

export function startWriter() {
  const { schemes, model, limits } = state.opening;
  $("generate").onclick = generate;
  $("prompt").oninput = () => prefer({ prompt: $("prompt").value });
  $("prompt").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    generate();
  };
  $("modes").onchange = ({ target }) => prefer({ mode: target.value });
  $("scheme").append(...Object.entries(schemes).map(([name, { summary }]) => make("option", { title: summary }, name)));
  $("scheme").onchange = () => chooseScheme($("scheme").value);
  $("max_tokens").max = limits.tokens;
  for (const name of SAMPLING) onNumber($(name), (value) => setSampling(name, value));
  onFileChosen($("choose-profile"), $("profile-file"), loadProfile);
  $("drop-profile").onclick = dropProfile;
  $("apply-settings").onclick = applySettings;
  $("model-name").textContent = `Model: ${model}`;

  watch(
    ({ preferences }) => [preferences.prompt],
    (prompt) => setValue($("prompt"), prompt),
  );
  watch(({ preferences }) => [preferences.scheme, preferences.mode], drawMode);
  watch(
    ({ preferences }) => [preferences.scheme],
    (scheme) => {
      setValue($("scheme"), scheme);
      drawFields(scheme);
    },
  );
  watch(({ preferences: own }) => [own.scheme, own.fields, own.profile, own.sampling], drawValues);
  watch(
    (state) => [same({ ...current(state).settings, example: false }, preferredSettings(state))],
    (areInUse) => {
      $("other-settings").hidden = areInUse;
    },
  );
}
