// Moving and editing. Commands act at the text cursor, or else at the current word.

const CONTEXT_SECONDS = 1; // played on each side of an unsure word
const caretAt = (id, offset) => ({ id, from: offset, to: offset });
const lengthOf = (turn) => textOf(turn.words).length;
const turnStart = (turn) => wordPlaces(turn)[0] ?? caretAt(turn.id, 0);
const activePlace = () => selectedPlace() ?? currentPlace;

// The next or previous of the places that `placesIn` finds in turns. It goes round at the ends.
function neighbour(placesIn, by, origin = activePlace()) {
  const { turns } = transcript;
  const first = origin ? indexOfTurn(origin.id) : by > 0 ? 0 : turns.length - 1;
  for (let step = 0; step <= turns.length && turns.length; step++) {
    let places = placesIn(turns.at((first + by * step) % turns.length));
    if (origin && !step) places = places.filter(({ from }) => (from - origin.from) * by > 0);
    if (places.length) return places.at(by > 0 ? 0 : -1);
  }
  return null;
}

function stepWord(by) {
  const place = neighbour(wordPlaces, by);
  const wrapped =
    currentPlace && place && (indexOfTurn(place.id) - indexOfTurn(currentPlace.id)) * by < 0;
  if (place && !wrapped) showPlace(place);
}

function stepTurn(by) {
  const turn = transcript.turns[Math.max(0, indexOfTurn(activePlace()?.id) + by)];
  if (!turn) return;
  if (isTyping()) selectPlace(caretAt(turn.id, 0));
  showPlace(turnStart(turn));
}

// A word's place without its punctuation, so that typing over it keeps the sentence whole.
function bareWord(place) {
  const [, before, word] = /^(\p{P}*)(.*?)\p{P}*$/su.exec(place.word.text.trim());
  const from = place.from + before.length;
  return word ? { ...place, from, to: from + word.length } : place;
}

function nextUnsure(by) {
  const place = neighbour((turn) => unsureIn(turn).map(bareWord), by);
  if (!place) return;
  selectPlace(place);
  seek(place.word.start - CONTEXT_SECONDS, place);
  play(place.word.end + CONTEXT_SECONDS);
}

function editCurrent() {
  const place = currentPlace ?? (transcript.turns[0] && turnStart(transcript.turns[0]));
  if (place) selectPlace(place.word ? bareWord(place) : place);
}

function addTurn(
  start = player.currentTime,
  end = Math.min(data.duration, start + NEW_TURN_SECONDS),
) {
  commit(insertTurn(transcript, start, end));
  const { id } = transcript.turns.reduce((newest, turn) => (turn.id > newest.id ? turn : newest));
  selectPlace(caretAt(id, 0));
  seek(start);
}

function splitAtCursor() {
  const { id, from: offset } = selectedPlace();
  const index = indexOfTurn(id);
  const { words } = transcript.turns[index];
  commit(
    splitTurn(
      transcript,
      index,
      located(words).filter(({ from, to }) => from + to < 2 * offset).length,
    ),
  );
  selectPlace(caretAt(transcript.turns[index + (offset ? 1 : 0)].id, 0));
}

// The previous or next turn, if the cursor is at that end of its own.
function turnBeyondCursor(by) {
  const { id, from, to } = selectedPlace() ?? {};
  if (id === undefined || from !== to || from !== (by < 0 ? 0 : lengthOf(turnById(id))))
    return undefined;
  return transcript.turns[indexOfTurn(id) + by];
}

// These two return false where the key should do what it always does.
function crossTurns(by) {
  const turn = turnBeyondCursor(by);
  if (!turn) return false;
  selectPlace(caretAt(turn.id, by < 0 ? lengthOf(turn) : 0));
}

function joinAtCursor(by) {
  const other = turnBeyondCursor(by);
  if (!other) return false;
  const index = indexOfTurn(other.id) - (by > 0 ? 1 : 0);
  const offset = textOf(trimmed(transcript.turns[index].words)).length;
  commit(joinTurns(transcript, index));
  const joined = transcript.turns[index];
  selectPlace(caretAt(joined.id, Math.min(offset, lengthOf(joined))));
}

// The selected words, or the whole turn if none are selected.
function chosenWords(id = activePlace()?.id) {
  const turn = turnById(id);
  if (!turn) return null;
  const selected = selectedPlace();
  const touched = ({ from, to }) =>
    selected?.id === id && selected.from < selected.to && from < selected.to && to > selected.from;
  const places = located(turn.words);
  const [first, last] = [places.findIndex(touched), places.findLastIndex(touched) + 1];
  return { id, selected, ...(first < 0 ? { first: 0, last: places.length } : { first, last }) };
}

function give({ id, first, last, selected }, name) {
  const index = indexOfTurn(id);
  const lastWord = trimmed(transcript.turns[index].words.slice(first, last)).at(-1);
  commit(giveWords(transcript, index, first, last, name), null, selected);
  const moved = transcript.turns
    .slice(Math.max(0, index - 1), index + 2)
    .filter((turn) => nameOf(transcript, turn) === name)
    .flatMap(wordPlaces)
    .findLast(
      ({ word }) => word.start === lastWord?.start && word.text.trim() === lastWord.text.trim(),
    );
  const place = moved ?? caretAt(id, 0);
  setCurrent(place);
  if (selected) selectPlace(caretAt(place.id, place.to));
}

function giveToNumber(number) {
  const [words, name] = [chosenWords(), speakerNames()[number - 1]];
  if (words && name) give(words, name);
}

function chooseSpeaker(id) {
  const words = chosenWords(id);
  if (!words) return showMessage("First click in a turn, or select some of its words.");
  const [dialog, field, list] = ["picker", "new-name", "choices"].map(byId);
  const choose = (name) => {
    dialog.close();
    if (name) give(words, name);
  };
  setText(byId("chosen"), textOf(turnById(words.id).words.slice(words.first, words.last)));
  list.replaceChildren();
  transcript.names.forEach((name, speaker) => {
    if (!name) return;
    const button = add(list, "button", { textContent: name, onclick: () => choose(name) });
    button.style.setProperty("--voice", colourOf(speaker));
  });
  field.value = "";
  field.form.onsubmit = (event) => {
    event.preventDefault();
    choose(oneLine(field.value));
  };
  showDialog(dialog);
}

function startEditing() {
  let [before, after] = [null, null]; // the selection around the latest input
  main.addEventListener("beforeinput", (event) => {
    const command = {
      insertParagraph: splitAtCursor,
      insertLineBreak: splitAtCursor,
      historyUndo: undo,
      historyRedo: redo,
    }[event.inputType];
    if (command) {
      event.preventDefault();
      return command();
    }
    before = selectedPlace();
    const moved = JSON.stringify(before) !== JSON.stringify(after);
    if (!event.isComposing && (moved || event.data === " ")) endGroup();
  });
  main.addEventListener("input", ({ target }) => {
    const index = indexOfTurn(target.parentNode.turnId);
    commit(withText(transcript, index, target.textContent), target, before);
    after = selectedPlace();
  });
  main.addEventListener("paste", (event) => {
    event.preventDefault();
    before = selectedPlace();
    endGroup();
    document.execCommand(
      "insertText",
      false,
      event.clipboardData.getData("text/plain").replace(/\s+/g, " "),
    );
  });
  main.addEventListener("click", ({ target }) => {
    const turn = turnById(target.closest(".turn")?.turnId);
    const selected = selectedPlace();
    if (target.matches(".label")) chooseSpeaker(turn.id);
    else if (target.matches(".stamp")) {
      leaveText();
      showPlace(turnStart(turn));
      play();
    } else if (selected && selected.from === selected.to) seek(timeAt(selected));
  });
}

// The word at the cursor becomes the current one, so the keys go on from there.
function stopTyping() {
  const selected = selectedPlace();
  leaveText();
  if (!selected || !player.paused) return;
  const turn = turnById(selected.id);
  seek(timeAt(selected), wordPlaces(turn)[wordIndexAt(turn.words, selected.from)] ?? selected);
}
