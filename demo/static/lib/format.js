// Figures and settings in words.

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const signed = (value) =>
  Math.abs(value) < 0.05 ? "±0" : `${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(1)}`;

/** S and τ, with as many digits as it takes to tell them apart. */
export function scoreAndThreshold({ score, threshold }) {
  const areWhole = Number.isInteger(score) && Number.isInteger(threshold);
  const digits = areWhole ? 0 : ([1, 2, 3, 4].find((own) => score.toFixed(own) !== threshold.toFixed(own)) ?? 1);
  return [score.toFixed(digits), threshold.toFixed(digits)];
}

export function comparison(result) {
  if (result.too_short) return "too little text";
  const [score, threshold] = scoreAndThreshold(result);
  return `S ${score} ${result.score >= result.threshold ? "≥" : "<"} τ ${threshold}`;
}

export const toneOf = (result) => (result.too_short ? "short" : result.watermarked ? "found" : "none");

/** Which key and settings a result is for. */
export function basis({ scheme, settings, key_fingerprint, key_name, asked }, opening) {
  const whose = asked.key === opening.demo_key ? "the public demo key" : `your key${key_name ? ` “${key_name}”` : ""}`;
  const own = Object.entries(opening.schemes[scheme].fields).map(([name, { label }]) => `${label}: ${settings[name]}`);
  const notes = [settings.assisted_by && "assisted", asked.settings.profile && "from a profile"].filter(Boolean);
  const tried = asked.tries > 1 ? ` Allows for ${asked.tries} settings tried.` : "";
  return `For ${whose} (${key_fingerprint}) and the ${scheme} scheme. ${[`K: ${settings.K}`, ...own, ...notes].join("; ")}.${tried}`;
}
