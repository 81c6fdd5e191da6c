// Editing the text. Commands act at the text cursor, or else at the current word.

const CONTEXT_SECONDS = 1; // played on each side of an unsure word
let hasPlayed = false; // since the cursor came into its turn

const unsureIn = (turn) => wordPlaces(turn).filter(({ word }) => word.unsure);
highlights.unsure = unsureIn;

// A word's place without its punctuation, so that typing over it keeps the sentence whole.
function bareWord(place) {
  const [, before, word] = /^(\p{P}*)(.*?)\p{P}*$/su.exec(place.word.text.trim());
  const from = place.from + before.length;
  return word ? { ...place, from, to: from + word.length } : place;
}

// It selects nothing, so that the next key cannot destroy the word.
function nextUnsure(by) {
  const place = neighbour(unsureIn, by, activePlace());
  if (!place) return;
  leaveText();
  showTime(place.word.start - CONTEXT_SECONDS, place);
  excerptEnd = place.word.end + CONTEXT_SECONDS;
  play();
}

function editCurrent() {
  const turn = isSpeech(turnById(currentPlace?.id)) ? null : turnBeside(currentPlace?.id, 1);
  const place = turn ? turnStart(turn) : currentPlace;
  if (isSpeech(turnById(place?.id))) selectPlace(place.word ? bareWord(place) : place);
}

function playFromCursor() {
  const place = selectedPlace();
  if (place) playFrom(timeAt(place));
}

function moveByTurn(by) {
  const turn = stepTurn(by, activePlace()?.id);
  if (isSpeech(turn) && isTyping()) selectPlace(caretAt(turn.id, 0));
}

function addTurn(start = player.currentTime, end = start + NEW_TURN_SECONDS) {
  commit(insertTurn(turns, start, clamp(head.duration, start, end)));
  const place = caretAt(nextId - 1, 0);
  selectPlace(place);
  seek(start, place);
}

function splitAtCursor() {
  const { id, from: offset } = selectedPlace();
  const index = indexOfTurn(id);
  const at = located(turns[index].words).filter(({ from, to }) => from + to < 2 * offset).length;
  commit(splitTurn(turns, index, at));
  selectPlace(caretAt(turns[index + (at ? 1 : 0)].id, 0));
}

// The turn of the cursor, if the cursor is at its start or at its end.
function turnAtEdge(by) {
  const { id, from, to } = selectedPlace() ?? {};
  const turn = turnById(id);
  return turn && from === to && from === (by < 0 ? 0 : lengthOf(turn)) ? turn : null;
}

function crossTurns(by) {
  const turn = turnAtEdge(by) && turnBeside(turnAtEdge(by).id, by);
  if (!turn) return false;
  selectPlace(caretAt(turn.id, by < 0 ? lengthOf(turn) : 0));
}

function joinAtCursor(by) {
  if (!turnAtEdge(by)) return false;
  const index = indexOfTurn(turnAtEdge(by).id) + Math.min(0, by);
  if (!isSpeech(turns[index]) || !isSpeech(turns[index + 1])) return;
  const offset = textOf(trimmed(turns[index].words)).length;
  commit(joinTurns(turns, index));
  selectPlace(caretAt(turns[index].id, Math.min(offset, lengthOf(turns[index]))));
}

// The keys go on from the cursor's word, unless the recording has played on from there.
function stopTyping() {
  const selected = selectedPlace();
  leaveText();
  if (selected && !hasPlayed) {
    const turn = turnById(selected.id);
    seek(timeAt(selected), wordPlaces(turn)[wordIndexAt(turn.words, selected.from)] ?? selected);
  }
  if (turns.some(isEmpty)) setTurns(turns.filter((turn) => !isEmpty(turn)));
  follow();
}

function startEditing() {
  let [before, after] = [null, null]; // the selection around the latest input
  main.addEventListener("beforeinput", (event) => {
    // The browser's own undo also comes here from a field that has nothing left to undo.
    if (event.inputType.startsWith("history")) return event.preventDefault();
    if (/^insert(Paragraph|LineBreak)$/.test(event.inputType)) {
      event.preventDefault();
      return splitAtCursor();
    }
    before = selectedPlace();
    const moved = JSON.stringify(before) !== JSON.stringify(after);
    if (!event.isComposing && (moved || event.data === " ")) endGroup();
  });
  main.addEventListener("input", ({ target }) => {
    const index = indexOfTurn(target.parentNode.turnId);
    commit(turns.with(index, retyped(turns[index], target.textContent)), target, before);
    after = selectedPlace();
  });
  main.addEventListener("paste", (event) => {
    event.preventDefault();
    before = selectedPlace();
    endGroup();
    const text = event.clipboardData.getData("text/plain").replace(/\s+/g, " ");
    document.execCommand("insertText", false, text);
  });
  new ResizeObserver(() => selectedPlace() && reveal(selectedPlace())).observe(main);
  main.addEventListener("focusin", () => (hasPlayed = !player.paused && excerptEnd === null));
  player.addEventListener("play", () => (hasPlayed = excerptEnd === null));
}
