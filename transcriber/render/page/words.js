// Keeping word times while the text changes.
// A word is { text, start, end, unsure, estimated }, and its text includes its leading space.

const TOKEN = new RegExp(`\\s*(?:[${rules.unspaced}]\\p{M}*|[^\\s${rules.unspaced}]+)|\\s+$`, "gu");
const LARGEST_ALIGNMENT = 4e6; // pairs of words
const tokenize = (text) => text.match(TOKEN) ?? [];
const textOf = (words) => words.map((word) => word.text).join("");
const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function trimmed(words) {
  const kept = words.filter((word) => word.text.trim());
  return kept.map((word, i) => (i ? word : { ...word, text: word.text.trimStart() }));
}

// Each word with its character range in the turn's text, not counting its leading space.
function located(words) {
  let to = 0;
  return words.map((word) => {
    to += word.text.length;
    return { word, from: to - word.text.trimStart().length, to };
  });
}

function wordIndexAt(words, offset) {
  const index = located(words).findIndex(({ to }) => offset <= to);
  return index < 0 ? words.length - 1 : index;
}

function spread(tokens, start, end) {
  const step = Math.max(0, end - start) / tokens.length;
  return tokens.map((text, i) => ({
    text,
    start: start + i * step,
    end: start + (i + 1) * step,
    estimated: true,
  }));
}

// A turn's words after one contiguous change to its text.
function retyped({ words, start, end }, text) {
  let [first, last, from, to] = [0, words.length, 0, text.length];
  const keepsNext = () => first < last && text.startsWith(words[first].text, from);
  const keepsLast = () => first < last && text.slice(from, to).endsWith(words[last - 1].text);
  while (keepsNext()) from += words[first++].text.length;
  while (keepsLast()) to -= words[--last].text.length;
  // Letters typed against a word belong to it, and words typed in a row share their time evenly.
  const touches = (offset) => /\S/.test(text[offset] ?? "");
  const takePrevious = () => (from -= words[--first].text.length);
  if (from < to && first > 0 && touches(from)) takePrevious();
  if (from < to && last < words.length && touches(to)) to += words[last++].text.length;
  while (from < to && words[first - 1]?.estimated) takePrevious();
  const span =
    first < last
      ? [words[first].start, words[last - 1].end]
      : [words[first - 1]?.end ?? start, words[last]?.start ?? end];
  return words.toSpliced(first, last - first, ...spread(tokenize(text.slice(from, to)), ...span));
}

// The longest common subsequence, as pairs of indices.
function commonPairs(left, right) {
  if (left.length * right.length > LARGEST_ALIGNMENT) return [];
  const length = Array.from({ length: left.length + 1 }, () => new Uint16Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      length[i][j] =
        left[i] === right[j]
          ? length[i + 1][j + 1] + 1
          : Math.max(length[i + 1][j], length[i][j + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    if (left[i] === right[j]) pairs.push([i++, j++]);
    else if (length[i + 1][j] >= length[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}

// Words for a text that was edited elsewhere, timed by the recognised words around it.
function aligned(text, recognised, start, end) {
  const tokens = tokenize(text);
  const pairs = commonPairs(
    tokens.map(letters),
    recognised.map((word) => letters(word.text)),
  );
  const words = [];
  const fill = (count, until) =>
    words.push(...spread(tokens.slice(words.length, count), words.at(-1)?.end ?? start, until));
  for (const [i, j] of pairs) {
    const known = recognised[j];
    fill(i, known.start);
    const unsure = known.unsure && known.text.trim() === tokens[i].trim();
    words.push({ ...known, text: tokens[i], unsure });
  }
  fill(tokens.length, end);
  return words;
}
