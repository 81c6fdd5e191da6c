// Search that ignores case, punctuation and accents.

const searchField = byId("search");
const foldedTurns = new WeakMap();
const foldedCharacters = new Map();
let query = "";

function foldCharacter(character) {
  const lower = character.toLowerCase().replace("ς", "σ");
  if (lower === "й") return lower; // a letter of its own, unlike ё
  const bare = lower.normalize("NFKD").replace(/[\u0300-\u036f'’‘ʼ`]/g, "");
  return bare.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ");
}

// The text as it is searched, and where each of its characters came from.
function fold(original) {
  let [text, offset, afterSpace] = ["", 0, true];
  const offsets = [];
  for (const character of original) {
    if (!foldedCharacters.has(character)) foldedCharacters.set(character, foldCharacter(character));
    const folded = foldedCharacters.get(character);
    if (folded && !(folded === " " && afterSpace)) {
      text += folded;
      afterSpace = folded === " ";
      while (offsets.length < text.length) offsets.push(offset);
    }
    offset += character.length;
  }
  return { text, offsets: [...offsets, offset] };
}

function matchesIn(turn) {
  if (!query) return [];
  if (!foldedTurns.has(turn)) foldedTurns.set(turn, fold(textOf(turn.words)));
  const { text, offsets } = foldedTurns.get(turn);
  const places = [];
  for (let at = text.indexOf(query); at >= 0; at = text.indexOf(query, at + query.length)) {
    places.push({ id: turn.id, from: offsets[at], to: offsets[at + query.length] });
  }
  return places;
}

function drawMatchCount() {
  const matches = query ? transcript.turns.flatMap(matchesIn) : [];
  const index = matches.findIndex(
    ({ id, from }) => id === currentPlace?.id && from === currentPlace.from,
  );
  const count = index < 0 ? `${matches.length} found` : `${index + 1} of ${matches.length}`;
  setText(byId("found"), query ? count : "");
}

function nextMatch(by) {
  const place = neighbour(matchesIn, by);
  if (place) showPlace(place);
  drawMatchCount();
}

function search() {
  query = fold(searchField.value.normalize()).text.trim();
  drawMatchCount();
  drawHighlights();
}
