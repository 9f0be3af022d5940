// The page's one state. Only the actions in this folder update it, and panels draw from it.

export let state = {
  opening: null, // what the server said at the start
  token: "", // the operator's
  keys: { own: "", earlier: [] }, // passphrases. "" stands for the operator's keys
  preferences: null, // what new text is written and checked with; see settings.js
  profiles: {}, // by name: what the server said of one, and the file's contents
  history: { documents: [], at: -1 }, // see history.js
  job: null, // { activity, stop, draft, download }, while a model works on the editor's text
  check: null, // the latest { asked, result or refusal }; see checks.js
  outage: "", // why checks are failing for now
  rewording: null, // { asked, before, ... }: what the changed words did
  swaps: null, // { word, mates, outsiders }
  selection: null, // { from, to } in the editor
  pointed: null, // the offset under the pointer
  place: null, // { point, cluster }, chosen on the map
  reveal: null, // { from, to }, to scroll to
  comparison: { prompt: "Write a story about a fox who opens a bakery.", columns: [], stop: null },
  notice: "",
  tab: "play",
};

const watchers = [];
let isDrawing = false;

function drawAll() {
  isDrawing = true;
  try {
    for (let drawn = null; drawn !== state;) {
      drawn = state;
      for (const watcher of watchers) watcher();
    }
  } finally {
    isDrawing = false;
  }
}

export function update(changes) {
  state = { ...state, ...changes };
  if (!isDrawing) drawAll();
}

/** Call `draw` with the list that `select` gives: now, and whenever one of its items is another. */
export function watch(select, draw) {
  let last = null;
  const watcher = () => {
    const chosen = select(state);
    if (last?.every((item, at) => item === chosen[at])) return;
    last = chosen;
    draw(...chosen);
  };
  watchers.push(watcher);
  watcher();
}

export const notify = (notice) => update({ notice });
export const showTab = (tab) => update({ tab, notice: "" });

/** An action whose failure is shown to the visitor. */
export function attempt(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      notify(error.message);
    }
  };
}
