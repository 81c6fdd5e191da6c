// The edits. Each takes a transcript and returns a new one.

const NEW_TURN_SECONDS = 5; // the most that a new, empty turn is taken to last

function replaceTurns(transcript, index, count, ...turns) {
  return { ...transcript, turns: transcript.turns.toSpliced(index, count, ...turns) };
}

function withText(transcript, index, text) {
  const turn = transcript.turns[index];
  return replaceTurns(transcript, index, 1, { ...turn, words: retyped(turn, text) });
}

// A turn's times are about to change, so its stamp must be written anew.
const restamped = (turn) => ({ ...turn, source: undefined });

// Splits before word `at`. At either end of the turn, one part is empty.
function splitTurn(transcript, index, at) {
  const turn = transcript.turns[index];
  const [before, after] = [turn.words.slice(0, at), turn.words.slice(at)].map(trimmed);
  const following = transcript.turns[index + 1]?.start ?? data.duration;
  const first = {
    ...restamped(turn),
    words: before,
    end: before.at(-1)?.end ?? turn.start,
    notes: [""],
  };
  const second = newTurn({
    speaker: turn.speaker,
    start: after[0]?.start ?? turn.end,
    end: after.length ? turn.end : clamp(following, turn.end, turn.end + NEW_TURN_SECONDS),
    words: after,
    notes: turn.notes,
    markup: turn.markup,
  });
  return replaceTurns(transcript, index, 1, first, second);
}

// Joins a turn to the one after it.
function joinTurns(transcript, index) {
  const [first, second] = transcript.turns.slice(index, index + 2);
  const notes = hasText(first.notes)
    ? [...first.notes, ...withoutLeadingBlank(second.notes)]
    : second.notes;
  if (isEmpty(first)) return replaceTurns(transcript, index, 2, { ...second, notes });
  if (isEmpty(second)) return replaceTurns(transcript, index, 2, { ...first, notes });
  const [next, ...rest] = trimmed(second.words);
  const words = [...trimmed(first.words), { ...next, text: ` ${next.text}` }, ...rest];
  const end = Math.max(first.end, second.end);
  const markup = [...first.markup, ...second.markup];
  return replaceTurns(transcript, index, 2, { ...restamped(first), words, end, notes, markup });
}

// Joins a turn to the one after it if the program would have written them as one.
function joinIfContinued(transcript, index) {
  const [first, second] = [transcript.turns[index], transcript.turns[index + 1]];
  const continued =
    first &&
    second &&
    first.speaker === second.speaker &&
    !isEmpty(first) &&
    !isEmpty(second) &&
    !hasText(first.notes) &&
    second.start - first.end < rules.longestPause &&
    second.end - first.start <= rules.longestTurn;
  return continued ? joinTurns(transcript, index) : transcript;
}

// Gives words `first` up to `last` of a turn to the speaker of that name, who may be new.
function giveWords(transcript, index, first, last, name) {
  if (!transcript.names.includes(name))
    transcript = { ...transcript, names: [...transcript.names, name] };
  const { words } = transcript.turns[index];
  if (textOf(words.slice(last)).trim()) transcript = splitTurn(transcript, index, last);
  if (textOf(words.slice(0, first)).trim()) transcript = splitTurn(transcript, index++, first);
  const turn = { ...transcript.turns[index], speaker: transcript.names.indexOf(name) };
  transcript = replaceTurns(transcript, index, 1, turn);
  return joinIfContinued(joinIfContinued(transcript, index), index - 1);
}

// Adds an empty turn, splitting the one that is being spoken at `start`.
function insertTurn(transcript, start, end) {
  const index = transcript.turns.findLastIndex((turn) => turn.start <= start);
  const previous = transcript.turns[index];
  const at = previous?.words.findIndex((word) => (word.start + word.end) / 2 > start) ?? -1;
  if (at > 0) transcript = splitTurn(transcript, index, at);
  const speaker = (previous ?? transcript.turns[0])?.speaker ?? null;
  return replaceTurns(
    transcript,
    at === 0 ? index : index + 1,
    0,
    newTurn({ speaker, start, end, words: [] }),
  );
}

function renameSpeaker(transcript, speaker, name) {
  return { ...transcript, names: transcript.names.with(speaker, name) };
}

// Makes one speaker of two. A warning that either may not be a separate person is settled.
function mergeSpeakers(transcript, removed, kept) {
  const { turns } = transcript;
  let merged = {
    ...renameSpeaker(transcript, removed, null),
    head: transcript.head.filter(({ speaker }) => speaker !== removed && speaker !== kept),
    turns: turns.map((turn) => (turn.speaker === removed ? { ...turn, speaker: kept } : turn)),
  };
  for (let index = turns.length - 2; index >= 0; index--) {
    if (turns[index].speaker !== turns[index + 1].speaker) merged = joinIfContinued(merged, index);
  }
  return merged;
}

function removeHeadLine(transcript, warning) {
  return { ...transcript, head: transcript.head.filter((entry) => entry.warning !== warning) };
}
