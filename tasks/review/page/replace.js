// Replacing what was found.

function showReplace(shown) {
  byId("replacing").hidden = !shown;
  byId("show-replace").ariaExpanded = `${shown}`;
  wholeWords = shown && byId("whole").checked;
  find();
  if (shown) focusFind();
}

function withReplacement(turn, { from, to }) {
  const text = textOf(turn.words);
  let typed = byId("replacement").value;
  // A sentence keeps its capital, unless the case is what is being replaced.
  const isCapital = /^\p{Lu}/u.test(text.slice(from)) && !/^\p{Lu}/u.test(findField.value);
  if (isCapital && !/\p{Lu}/u.test(typed)) typed = typed.replace(/^./u, (c) => c.toUpperCase());
  if (!typed && text[from - 1] === " " && !/[\p{L}\p{N}]/u.test(text[to] ?? "")) from--;
  return retyped(turn, text.slice(0, from) + typed + text.slice(to));
}

// The first press only shows the match, if none is shown yet.
function replaceOne() {
  const index = indexOfTurn(currentMatch?.id);
  const match = isSpeech(turns[index]) && matchesIn(turns[index]).find(isCurrentMatch);
  if (match) {
    const left = lengthOf(turns[index]) - match.to;
    commit(turns.with(index, withReplacement(turns[index], match)));
    currentMatch = caretAt(match.id, lengthOf(turns[index]) - left - 1);
  }
  nextMatch(1);
}

function replaceAll() {
  const matches = allMatches();
  const count = matches.filter(({ id }) => isSpeech(turnById(id))).length;
  const replaced = (turn) => matchesIn(turn).reduceRight(withReplacement, turn);
  leaveText(); // so that Ctrl+Z takes it back
  if (count) commit(turns.map((turn) => (turn.note ? turn : replaced(turn))));
  const notes = count < matches.length ? " Notes are changed in the Markdown itself." : "";
  showRemark(`Replaced in ${counted(count, "place")}.${notes}`);
}
