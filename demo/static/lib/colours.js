// A match has its cluster's colour, and a deeper shade for more evidence.

export const PALETTE = "2f7ed8 e8892b 1fa37c d9508a 8b63d6 c7a500 12a5c4 dd5644 6fa82c b8763f 5f6fe0 bd5bc9".split(" ");
export const SHADES = [0.22, 0.36, 0.52];

export function colour(hue, alpha = 1) {
  const channels = PALETTE[hue % PALETTE.length].match(/../g).map((hex) => Number.parseInt(hex, 16));
  return `rgba(${channels},${alpha})`;
}

export function hueOf({ words, atlas }, word) {
  return (atlas.is_of_words ? atlas.colour[words.cluster[word]] : words.cluster[word]) % PALETTE.length;
}

export function shadeOf({ words, atlas }, word) {
  return atlas.is_of_words ? (words.evidence[word] > 4) + (words.evidence[word] > 6.5) : 1;
}
