// The text cursor.

const lengthOf = (turn) => textOf(turn.words).length;
const activePlace = () => selectedPlace() ?? currentPlace;

// The selection in the turn that is being edited, or null.
function selectedPlace() {
  if (!isTyping() || !getSelection().rangeCount) return null;
  const text = document.activeElement;
  const selected = getSelection().getRangeAt(0);
  const from = offsetIn(text, selected.startContainer, selected.startOffset);
  return { id: text.parentNode.turnId, from, to: from + selected.toString().length };
}

function setSelection(place) {
  views.get(place.id).text.focus({ preventScroll: true });
  const { startContainer, startOffset, endContainer, endOffset } = rangeOf(place);
  getSelection().setBaseAndExtent(startContainer, startOffset, endContainer, endOffset);
}

function selectPlace(place) {
  setFollowing(false);
  reveal(place);
  setSelection(place);
}

// Makes a change that was not typed here, and leaves the cursor between the same words.
function keepingCursor(change) {
  const place = selectedPlace();
  const before = place && textOf(turnById(place.id).words);
  change();
  const after = turnById(place?.id) && textOf(turnById(place.id).words);
  if (after === undefined || after === before) return;
  const moved = (at) => {
    const isInSuffix = after.endsWith(before.slice(at)) && !after.startsWith(before.slice(0, at));
    return clamp(isInSuffix ? at + after.length - before.length : at, 0, after.length);
  };
  setSelection({ id: place.id, from: moved(place.from), to: moved(place.to) });
}

// A closing dialog gives the focus back, but not the text cursor, so typing would go nowhere.
let placeUnderDialog = null;

function showDialog(dialog) {
  placeUnderDialog = selectedPlace();
  dialog.showModal();
}

function closeDialog(dialog) {
  dialog.close();
  if (turnById(placeUnderDialog?.id)) setSelection(placeUnderDialog);
  else leaveText();
}

function startDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.oncancel = (event) => {
      event.preventDefault();
      closeDialog(dialog);
    };
    dialog.querySelector(".close").onclick = () => closeDialog(dialog);
  }
}
