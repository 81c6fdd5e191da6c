// Finding text in this transcript, whatever its case, punctuation and accents.

const findField = byId("find");
const foldedTurns = new WeakMap();
const foldedCharacters = new Map();
const UNSPACED = new RegExp(`[${rules.unspaced}]`);
let query = "";
let wholeWords = false;
let currentMatch = null; // apart from the current word, which playback moves

highlights.match = matchesIn;
highlights.chosen = (turn) => matchesIn(turn).filter(isCurrentMatch);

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
  return { original, text, offsets: [...offsets, offset] };
}

function matchesIn(turn) {
  if (!query) return [];
  if (!foldedTurns.has(turn)) foldedTurns.set(turn, fold(textOf(turn.words)));
  const { original, text, offsets } = foldedTurns.get(turn);
  const joins = (character = "") => /[\p{L}\p{N}]/u.test(character) && !UNSPACED.test(character);
  const places = [];
  for (let at = text.indexOf(query); at >= 0; at = text.indexOf(query, at + query.length)) {
    let [from, to] = [offsets[at], offsets[at + query.length]];
    if (/['’]/.test(original[to - 1])) to--; // as in Ann's
    if (!(wholeWords && (joins(original[from - 1]) || joins(original[to]))))
      places.push({ id: turn.id, from, to });
  }
  return places;
}

const allMatches = () => (query ? turns.flatMap(matchesIn) : []);

function isCurrentMatch({ id, from }) {
  return id === currentMatch?.id && from === currentMatch.from;
}

function drawMatchCount() {
  const matches = allMatches();
  const index = matches.findIndex(isCurrentMatch);
  const count = index < 0 ? `${matches.length} found` : `${index + 1} of ${matches.length}`;
  setText(byId("found"), query ? count : "");
  byId("previous").hidden = byId("next").hidden = !query;
  byId("previous").disabled = byId("next").disabled = !matches.length;
}

function nextMatch(by) {
  const origin = turnById(currentMatch?.id) ? currentMatch : currentPlace;
  // The first step may stay on the current word.
  const from = origin === currentMatch ? origin?.from : origin?.from - by;
  currentMatch = neighbour(matchesIn, by, origin && { ...origin, from });
  if (currentMatch) showPlace(currentMatch);
  drawMatchCount();
}

function find() {
  query = fold(findField.value.normalize()).text.trim();
  currentMatch = null;
  drawMatchCount();
  drawHighlights();
}

function focusFind() {
  findField.focus();
  findField.select();
}
