// Moving by words and turns.

const turnStart = (turn) => wordPlaces(turn)[0] ?? caretAt(turn.id, 0);

// The next or previous of the places that `placesIn` finds in turns. It goes round at the ends.
function neighbour(placesIn, by, origin) {
  const first = origin ? indexOfTurn(origin.id) : by > 0 ? 0 : turns.length - 1;
  for (let step = 0; step <= turns.length && turns.length; step++) {
    let places = placesIn(turns.at((first + by * step) % turns.length));
    if (origin && !step) places = places.filter(({ from }) => (from - origin.from) * by > 0);
    if (places.length) return places.at(by > 0 ? 0 : -1);
  }
  return null;
}

function stepWord(by) {
  const place = neighbour(wordPlaces, by, currentPlace);
  const wrapped =
    currentPlace && place && (indexOfTurn(place.id) - indexOfTurn(currentPlace.id)) * by < 0;
  if (place && !wrapped) showPlace(place);
}

// The nearest turn of speech after or before this one, or the first if there is no such id.
function turnBeside(id, by) {
  const index = indexOfTurn(id);
  if (by < 0 && index >= 0) return turns.slice(0, index).findLast(isSpeech);
  return turns.slice(index + 1).find(isSpeech);
}

function stepTurn(by, id = currentPlace?.id) {
  const turn = turnBeside(id, by) ?? (by < 0 && turnById(id));
  if (turn) showPlace(turnStart(turn));
  return turn;
}

function startMoving() {
  main.addEventListener("click", ({ target, clientX, clientY }) => {
    const turn = turnById(target.closest(".turn")?.turnId);
    if (target.matches(".stamp")) {
      leaveText();
      showPlace(turnStart(turn));
      play();
    } else if (turn && target.matches(".text") && getSelection().isCollapsed) {
      const { offsetNode, offset } = document.caretPositionFromPoint(clientX, clientY);
      const word = wordIndexAt(turn.words, offsetIn(target, offsetNode, offset));
      const place = wordPlaces(turn)[word] ?? turnStart(turn);
      seek(timeAt(place), place);
    }
  });
}

function offsetIn(element, node, offset) {
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(node, offset);
  return before.toString().length;
}
