// Restores the state, or opens on the first example, and starts each panel.

import { startAttacks } from "./panels/attacks.js";
import { startCompare } from "./panels/compare.js";
import { startDownloads } from "./panels/downloads.js";
import { startEditor } from "./panels/editor.js";
import { startExplainer } from "./panels/explainer.js";
import { startFrame } from "./panels/frame.js";
import { startGuide } from "./panels/guide.js";
import { startKeys } from "./panels/keys.js";
import { startMap } from "./panels/map.js";
import { startPassages } from "./panels/passages.js";
import { startResults } from "./panels/results.js";
import { startReview } from "./panels/review.js";
import { startTrail } from "./panels/trail.js";
import { startVerdict } from "./panels/verdict.js";
import { startWord } from "./panels/word.js";
import { startWriter } from "./panels/writer.js";
import { startSwaps } from "./state/attention.js";
import { startChecks } from "./state/checks.js";
import { showExample } from "./state/editing.js";
import { current } from "./state/history.js";
import { restore } from "./state/storage.js";
import { notify, state } from "./state/store.js";

const theme = new URLSearchParams(location.search).get("__theme"); // a Space passes on its visitor's choice
if (["light", "dark"].includes(theme)) document.documentElement.style.colorScheme = theme;

startFrame();
await restore().catch((error) => {
  notify(`${error.message} Reload the page to try again.`);
  throw error;
});
if (!current(state)) showExample(state.opening.examples[0]);
startChecks(); // first, so that the server works while the page draws
startSwaps();
startEditor();
startVerdict();
startWriter();
startKeys();
startWord();
startGuide();
startReview();
startPassages();
startAttacks();
startTrail();
startMap();
startDownloads();
startCompare();
startExplainer();
startResults();
