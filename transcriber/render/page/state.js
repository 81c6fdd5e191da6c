// The transcript as it is now. A turn is { id, speaker, start, end, words }, and is never changed
// in place. A note is a turn too, with its kind in `note` and one word that has no time.

const changeListeners = [];
let head = { duration: 0, facts: [], warnings: [] };
let turns = [];
let nextId = 0;

const indexOfTurn = (id) => turns.findIndex((turn) => turn.id === id);
const turnById = (id) => turns[indexOfTurn(id)];
const isSpeech = (turn) => Boolean(turn) && !turn.note;

// From `block_view` in view.py.
function readTurn({ id, speaker, note = null, words: given }) {
  const words = trimmed(given.map(([text, start, end, unsure]) => ({ text, start, end, unsure })));
  const [start, end] = [words[0]?.start ?? 0, words.at(-1)?.end ?? 0];
  return { id: id ?? nextId++, speaker, note, start, end, words };
}

function setTurns(next) {
  const before = turns;
  turns = next;
  numberSpeakers(before);
  for (const listener of changeListeners) listener(before);
}
