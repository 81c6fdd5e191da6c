// Undo and redo. A step touches only the turns that it changed, so changes from elsewhere stay.

const UNDO_STEPS = 1000;
const undoStack = [];
const redoStack = [];
let lastGroup = null;

const readsSame = (a, b) =>
  a.speaker === b.speaker && textOf(a.words).trim() === textOf(b.words).trim();

// Consecutive changes of one `group` are undone together. Undo puts the cursor back at `place`.
function commit(next, group = null, place = selectedPlace()) {
  if (group === null || group !== lastGroup) undoStack.push({ before: turns, place });
  if (undoStack.length > UNDO_STEPS) undoStack.shift();
  undoStack.at(-1).after = next;
  redoStack.length = 0;
  lastGroup = group;
  showRemark();
  setTurns(next);
}

function endGroup() {
  lastGroup = null;
}

// The turns without a step's change, or null if those that it touched have changed since.
function without({ before, after }) {
  const [old, made, now] = [before, after, turns].map((own) => new Map(own.map((t) => [t.id, t])));
  const touches = ({ id }) => old.get(id) !== made.get(id);
  const isIntact = (turn) => (now.has(turn.id) ? readsSame(now.get(turn.id), turn) : isEmpty(turn));
  if (!after.filter(touches).every(isIntact)) return null;
  const result = turns.flatMap((turn) => (touches(turn) ? (old.get(turn.id) ?? []) : turn));
  let previous = null;
  for (const turn of before) {
    if (touches(turn) && !now.has(turn.id))
      result.splice(result.findIndex(({ id }) => id === previous) + 1, 0, turn);
    if (touches(turn) || now.has(turn.id)) previous = turn.id;
  }
  return result;
}

function stepBack(stack, other) {
  const step = stack.pop();
  if (!step) return;
  endGroup();
  const restored = without(step);
  if (!restored) {
    drawTools();
    return showRemark("That step is left as it is, as its text was changed elsewhere since.");
  }
  other.push({ before: turns, after: restored, place: selectedPlace() });
  setTurns(restored);
  if (turnById(step.place?.id)) selectPlace(step.place);
}

const undo = () => stepBack(undoStack, redoStack);
const redo = () => stepBack(redoStack, undoStack);
