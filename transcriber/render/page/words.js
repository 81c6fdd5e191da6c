// A word is { text, start, end, unsure }, and its text includes its leading space.

const textOf = (words) => words.map((word) => word.text).join("");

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
