// The edits. Each takes the turns and returns new ones.

const NEW_TURN_SECONDS = 5; // the most that a new, empty turn is taken to last
const TOKEN = new RegExp(`\\s*(?:[${rules.unspaced}]\\p{M}*|[^\\s${rules.unspaced}]+)|\\s+$`, "gu");

const isEmpty = (turn) => !turn.words.some((word) => word.text.trim());
const newTurn = (fields) => ({ note: null, ...fields, id: nextId++ });

function spread(text, start, end) {
  const tokens = text.match(TOKEN) ?? [];
  const step = Math.max(0, end - start) / tokens.length;
  return tokens.map((text, i) => ({
    text,
    start: start + i * step,
    end: start + (i + 1) * step,
    estimated: true,
  }));
}

// A turn after one contiguous change to its text. The other words keep their times.
function retyped(turn, text) {
  const { words, start, end } = turn;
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
  const typed = spread(text.slice(from, to), ...span);
  return { ...turn, words: words.toSpliced(first, last - first, ...typed) };
}

// Splits before word `at`. At either end of the turn, one part is empty.
function splitTurn(turns, index, at) {
  const turn = turns[index];
  const [before, after] = [turn.words.slice(0, at), turn.words.slice(at)].map(trimmed);
  const following = turns.slice(index + 1).find(isSpeech)?.start ?? head.duration;
  const first = { ...turn, words: before, end: before.at(-1)?.end ?? turn.start };
  const second = newTurn({
    speaker: turn.speaker,
    start: after[0]?.start ?? turn.end,
    end: after.length ? turn.end : clamp(following, turn.end, turn.end + NEW_TURN_SECONDS),
    words: after,
  });
  return turns.toSpliced(index, 1, first, second);
}

// Joins a turn to the one after it.
function joinTurns(turns, index) {
  const [first, second] = turns.slice(index, index + 2);
  if (isEmpty(second)) return turns.toSpliced(index + 1, 1);
  if (isEmpty(first)) return turns.toSpliced(index, 1);
  const [next, ...rest] = trimmed(second.words);
  const text = UNSPACED.test(next.text[0]) ? next.text : ` ${next.text}`;
  const words = [...trimmed(first.words), { ...next, text }, ...rest];
  return turns.toSpliced(index, 2, { ...first, words, end: Math.max(first.end, second.end) });
}

// Whether the program would have written a turn and the one after it as one.
function continues(turns, index) {
  const [first, second] = [turns[index], turns[index + 1]];
  return (
    [first, second].every((turn) => isSpeech(turn) && !isEmpty(turn)) &&
    first.speaker === second.speaker &&
    second.start - first.end < rules.longestPause &&
    second.end - first.start <= rules.longestTurn
  );
}

const giveTurn = (turns, index, speaker) => turns.with(index, { ...turns[index], speaker });

// Gives words `first` up to `last` of a turn to a speaker, whose turn beside them they join.
// Returns the turns, and the place that the words now have.
function giveWords(turns, index, first, last, speaker) {
  const { words } = turns[index];
  if (textOf(words.slice(last)).trim()) turns = splitTurn(turns, index, last);
  if (textOf(words.slice(0, first)).trim()) turns = splitTurn(turns, index++, first);
  turns = turns.with(index, { ...turns[index], speaker, words: trimmed(turns[index].words) });
  const length = lengthOf(turns[index]);
  if (continues(turns, index - 1)) turns = joinTurns(turns, --index);
  const to = lengthOf(turns[index]);
  if (continues(turns, index)) turns = joinTurns(turns, index);
  return [turns, { id: turns[index].id, from: to - length, to }];
}

// Adds an empty turn, splitting the one that is being spoken at `start`.
function insertTurn(turns, start, end) {
  const index = turns.findLastIndex((turn) => isSpeech(turn) && turn.start <= start);
  const at = turns[index]?.words.findIndex((word) => (word.start + word.end) / 2 > start);
  if (at > 0) turns = splitTurn(turns, index, at);
  const first = turns.findIndex(isSpeech);
  const turn = newTurn({ speaker: (turns[index] ?? turns[first])?.speaker ?? null, start, end });
  const place = index >= 0 ? index + (at === 0 ? 0 : 1) : first < 0 ? turns.length : first;
  return turns.toSpliced(place, 0, { ...turn, words: [] });
}

// If someone has the new name already, the two become one, and their turns join where they meet.
function renameSpeaker(turns, from, to) {
  let renamed = turns.map((turn) => (turn.speaker === from ? { ...turn, speaker: to } : turn));
  for (let index = turns.length - 2; index >= 0; index--) {
    const meets = turns[index].speaker !== turns[index + 1].speaker;
    if (meets && continues(renamed, index)) renamed = joinTurns(renamed, index);
  }
  return renamed;
}
