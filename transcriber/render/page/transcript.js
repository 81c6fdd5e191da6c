// A `file` <-> the `transcript` that the page edits: { head, names, turns, newline, asRead }.
// A speaker is an index into `names`, or null. A turn is { id, speaker, start, end, words, notes, markup },
// and its `source` is the paragraph that it was read from. None of these is changed in place.

const SECONDS_PER_WORD = 0.4; // for a last turn, whose end the Markdown does not give
const recognisedTurns = data.turns.map((words) =>
  words.map(([text, start, end, unsure]) => ({ text, start, end, unsure })),
);
const recognisedWords = recognisedTurns.flat().sort((a, b) => a.start - b.start);
const recognisedByText = Map.groupBy(recognisedTurns, (words) => textOf(words).trim());
let nextId = 0;

const newTurn = (fields) => ({ notes: [""], markup: [], ...fields, id: nextId++ });
const isPerson = (name) => Boolean(name) && name !== rules.unknown;
const nameOf = ({ names }, { speaker }) => names[speaker] ?? null;
const isEmpty = (turn) => !turn.words.some((word) => word.text.trim());
// A stamp gives a time without its fraction.
const isStampedAs = (time, paragraph) =>
  time >= paragraph.start - 1e-6 && time < paragraph.start + 1;

function timedWords(paragraph, end) {
  const { text, start } = paragraph;
  const same = recognisedByText.get(text)?.find(([first]) => isStampedAs(first.start, paragraph));
  if (same) return trimmed(same);
  const nearby = recognisedWords.filter(
    (word) => word.start >= start - 0.01 && word.start < end + 1,
  );
  return aligned(text, nearby, start, end);
}

function readTurn(source, following) {
  const longest = Math.max(rules.longestTurn, tokenize(source.text).length * SECONDS_PER_WORD);
  const limit = source.end ?? Math.min(following?.start ?? data.duration, source.start + longest);
  const words = timedWords(source, limit);
  const first = words[0]?.start;
  return newTurn({
    start: isStampedAs(first, source) ? first : source.start,
    end: source.end ?? words.at(-1)?.end ?? limit,
    words,
  });
}

// A header line, with what the page knows of it if it is one of the recording's warnings.
function readHeadLine(line, names) {
  const [key, value] = readEntry(line);
  const warning = key === "Warning" && data.warnings.find(({ ending }) => value.endsWith(ending));
  if (!warning) return { line };
  const speaker = names.indexOf(value.slice(0, -warning.ending.length));
  return { line, warning, speaker: speaker < 0 ? undefined : speaker };
}

// Speakers that are in `order` keep that order, and so their numbers and colours.
// Turns that are in `shown` keep their ids, and so the cursor and the scroll position.
function fromFile({ head, paragraphs, newline, merged }, order, shown = []) {
  const shownByText = Map.groupBy(shown, ({ words }) => textOf(words));
  const used = new Set(paragraphs.map(({ name }) => name));
  const names = [...new Set([...order, ...used])].filter((name) => name !== null && used.has(name));
  const turns = paragraphs.map((source, index) => {
    let next = index + 1;
    while (paragraphs[next]?.start <= source.start) next++;
    const same = shownByText.get(source.text) ?? [];
    const at = same.findIndex(({ start }) => isStampedAs(start, source));
    const turn = at < 0 ? readTurn(source, paragraphs[next]) : same.splice(at, 1)[0];
    const speaker = source.name === null ? null : names.indexOf(source.name);
    return { ...turn, speaker, notes: source.notes, markup: ownMarkup(source), source };
  });
  const asRead = merged ? {} : { turns, names };
  return { head: head.map((line) => readHeadLine(line, names)), names, turns, newline, asRead };
}

// The header as the edits leave it: speakers are counted again, and settled warnings go.
function currentHead(transcript) {
  const { asRead } = transcript;
  if (transcript.turns === asRead.turns && transcript.names === asRead.names)
    return transcript.head;
  const spoken = transcript.turns.filter((turn) => !isEmpty(turn));
  const present = new Set(spoken.map((turn) => nameOf(transcript, turn)));
  const count = [...present].filter(isPerson).length;
  const unknown = spoken.filter((turn) => nameOf(transcript, turn) === rules.unknown);
  const reworded = (entry, text) => ({
    ...entry,
    line: entryLine("Warning", text) + readEntry(entry.line)[2],
  });
  const head = transcript.head.flatMap((entry) => {
    const [key, value] = readEntry(entry.line);
    if (key === "Speakers" && /^\d+$/.test(value) && Number(value) !== count) {
      return { line: entryLine(key, `${count}`) };
    }
    switch (entry.warning?.kind) {
      case "small_speaker": {
        const name = transcript.names[entry.speaker];
        if (entry.speaker === undefined) return entry;
        return name && present.has(name) ? reworded(entry, name + entry.warning.ending) : [];
      }
      case "unknown_speaker": {
        const words = unknown.flatMap((turn) => trimmed(turn.words)).length;
        const counted = words === 1 ? "1 word has" : `${words} words have`;
        return words ? reworded(entry, value.replace(/^\d+ \S+ \S+/, counted)) : [];
      }
      case "speaker_count":
        return count === data.names.filter(isPerson).length ? entry : [];
      case "one_voice":
      case "no_speakers":
        return count ? [] : entry;
      case "no_speech":
        return spoken.length ? [] : entry;
      default:
        return entry;
    }
  });
  const keys = head.map(({ line }) => readEntry(line)[0]);
  if (count && !keys.includes("Speakers") && keys.includes("Duration")) {
    head.splice(keys.indexOf("Duration") + 1, 0, { line: entryLine("Speakers", `${count}`) });
  }
  return head;
}

// What has not changed is written as it was read.
function writeTurn(turn, name) {
  const { source, start, end, notes } = turn;
  const text = textOf(turn.words);
  const sameText = text === source?.text;
  const sameName = name === source?.name;
  const stamp = name === null ? `[${clock(start, 2)} - ${clock(end, 2)}] ` : `[${clock(start)}] `;
  return {
    stamp: sameName ? source.stamp : stamp,
    label: sameName ? source.label : labelFor(name),
    body: sameText ? source.body : writeText(text, turn.markup),
    notes,
    added: !source,
    deleted: !sameText && isEmpty(turn),
  };
}

function toMarkdown(transcript) {
  return writeMarkdown({
    head: currentHead(transcript).map(({ line }) => line),
    paragraphs: transcript.turns.map((turn) => writeTurn(turn, nameOf(transcript, turn))),
    newline: transcript.newline,
  });
}

const toFile = (transcript) =>
  readMarkdown(toMarkdown(transcript), transcript.names.filter(Boolean));
