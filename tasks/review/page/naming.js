// Giving words to another speaker, and renaming speakers.

const oneLine = (text) => text.replace(/\s+/g, " ").trim().normalize();
const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

// A speaker's name in any case, or a number, with or without "speaker". Else it is a new name.
function speakerMeant(typed) {
  const known = [...numbers.keys(), rules.unknown].find((name) => sameName(name, typed));
  const number = Number(/^(?:speaker ?)?(\d{1,3})$/i.exec(typed)?.[1]);
  return known ?? (number ? (speakerWith(number) ?? `Speaker ${number}`) : typed);
}

// A whole turn joins no other, and selected words stay selected, so the next key mends a wrong one.
function give(id, speaker) {
  const [index, selected] = [indexOfTurn(id), selectedPlace()];
  if (!isSpeech(turns[index])) return;
  const places = located(turns[index].words);
  const isSelected = ({ from, to }) =>
    selected?.id === id && Math.max(from, selected.from) < Math.min(to, selected.to);
  const [first, last] = [places.findIndex(isSelected), places.findLastIndex(isSelected) + 1];
  if (first < 0) return commit(giveTurn(turns, index, speaker));
  const [given, place] = giveWords(turns, index, first, last, speaker);
  commit(given);
  selectPlace(place);
}

function giveToNumber(number) {
  if (speakerWith(number)) give(activePlace()?.id, speakerWith(number));
}

function whenSubmitted(field, act) {
  field.form.onsubmit = (event) => {
    event.preventDefault();
    closeDialog(field.closest("dialog"));
    if (oneLine(field.value)) act(oneLine(field.value));
  };
}

function chooseSpeaker(id = activePlace()?.id) {
  const turn = turnById(id);
  if (!isSpeech(turn)) return showRemark("First click in a turn, or select some of its words.");
  const [dialog, field, list, rename] = ["picker", "new-name", "choices", "to-rename"].map(byId);
  const selected = selectedPlace()?.id === id && getSelection().toString().trim();
  setText(byId("chosen"), selected || textOf(turn.words));
  list.replaceChildren();
  for (const [name] of numberedSpeakers()) {
    addSpeaker(list, "button", name).onclick = () => {
      closeDialog(dialog);
      give(id, name);
    };
  }
  field.value = "";
  whenSubmitted(field, (typed) => give(id, speakerMeant(typed)));
  rename.hidden = !turn.speaker;
  setText(rename, `Rename ${turn.speaker} everywhere`);
  rename.onclick = () => {
    closeDialog(dialog);
    askForName(turn.speaker);
  };
  showDialog(dialog);
}

function askForName(old = turnById(activePlace()?.id)?.speaker) {
  if (!old) return chooseSpeaker();
  const field = byId("other-name");
  setText(byId("renamed"), old);
  field.value = old;
  whenSubmitted(field, (typed) => {
    const name = sameName(typed, old) ? typed : speakerMeant(typed);
    if (name === old) return;
    if (!isPerson(name) || numbers.has(name)) numbers.delete(old);
    keepingCursor(() => commit(renameSpeaker(turns, old, name)));
  });
  showDialog(byId("renaming"));
  field.select();
}

// The browser keeps the numbers between sittings, under checksums, so that it holds no name.
function rememberNumbers(key) {
  const checksum = (name) => [...name].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 9973, 0);
  let stored = stash.get(key) ?? {};
  rememberedNumber = (name) => stored[checksum(name)];
  changeListeners.push(() => {
    const now = Object.fromEntries([...numbers].map(([name, number]) => [checksum(name), number]));
    if (JSON.stringify(now) !== JSON.stringify(stored)) stash.set(key, (stored = now));
  });
}
