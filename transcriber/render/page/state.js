// The transcript as it is now, and undo.

const UNDO_STEPS = 1000;
const undoStack = [];
const redoStack = [];
const changeListeners = [];
let transcript = fromFile(readMarkdown(data.markdown, data.names), data.names);
let lastGroup = null;

const indexOfTurn = (id) => transcript.turns.findIndex((turn) => turn.id === id);
const turnById = (id) => transcript.turns[indexOfTurn(id)];
const speakerNames = () => transcript.names.filter(Boolean);

function setTranscript(next) {
  transcript = next;
  for (const listener of changeListeners) listener();
}

// Consecutive changes of one `group` are undone together. Undo puts the cursor back at `place`.
function commit(next, group = null, place = selectedPlace()) {
  if (group === null || group !== lastGroup) undoStack.push({ transcript, place, outside: [] });
  if (undoStack.length > UNDO_STEPS) undoStack.shift();
  redoStack.length = 0;
  lastGroup = group;
  setTranscript(next);
}

// Shows changes that were made elsewhere. Undo leaves them in, or the next save would drop them.
function takeIn(file, names = speakerNames()) {
  const change = { before: toFile(transcript), after: file };
  for (const step of [...undoStack, ...redoStack]) step.outside.push(change);
  endGroup();
  setTranscript(fromFile(file, names, transcript.turns));
}

function withOutsideChange(earlier, { before, after }) {
  const { file } = mergeFiles(before, toFile(earlier), after);
  return fromFile(file, earlier.names, earlier.turns);
}

function endGroup() {
  lastGroup = null;
}

function restoreFrom(stack, other) {
  const step = stack.pop();
  if (!step) return;
  other.push({ transcript, place: selectedPlace(), outside: [] });
  endGroup();
  setTranscript(step.outside.reduce(withOutsideChange, step.transcript));
  if (turnById(step.place?.id)) selectPlace(step.place);
}

const undo = () => restoreFrom(undoStack, redoStack);
const redo = () => restoreFrom(redoStack, undoStack);
