// Keys and buttons, and starting the page.

const focusSearch = () => {
  searchField.focus();
  searchField.select();
};
const direction = (event) => (event.shiftKey ? -1 : 1);

// These work alone outside the text, and with Ctrl or ⌘ anywhere.
const KEYS = {
  Space: togglePlay,
  j: () => stepTurn(1),
  k: () => stepTurn(-1),
  u: (event) => nextUnsure(direction(event)),
  g: () => chooseSpeaker(),
  i: () => addTurn(),
  ",": () => changeSpeed(-1),
  ".": () => changeSpeed(1),
  "/": (event) => (event.key === "?" ? showDialog(byId("help")) : focusSearch()),
  ...Object.fromEntries(
    [1, 2, 3, 4, 5, 6, 7, 8, 9].map((number) => [number, () => giveToNumber(number)]),
  ),
};
const CONTROL_KEYS = {
  ...KEYS,
  Enter: togglePlay, // some systems take Ctrl+Space to switch the layout
  f: focusSearch,
  o: openFile,
  s: save,
  y: redo,
  z: (event) => (event.shiftKey ? redo() : undo()),
};
const READING_KEYS = {
  ...KEYS,
  ArrowLeft: () => stepWord(-1),
  ArrowRight: () => stepWord(1),
  Enter: editCurrent,
  Escape: leaveText,
};
const unlessSelecting = (command) => (event) => !event.shiftKey && command();
const TYPING_KEYS = {
  Escape: stopTyping,
  Backspace: () => joinAtCursor(-1),
  Delete: () => joinAtCursor(1),
  ArrowLeft: unlessSelecting(() => crossTurns(-1)),
  ArrowUp: unlessSelecting(() => crossTurns(-1)),
  ArrowRight: unlessSelecting(() => crossTurns(1)),
  ArrowDown: unlessSelecting(() => crossTurns(1)),
};
const SEARCH_KEYS = { Escape: leaveText, Enter: (event) => nextMatch(direction(event)) };
const FIELD_KEYS = { Escape: leaveText, Enter: leaveText };

const BUTTONS = {
  play: togglePlay,
  slower: () => changeSpeed(-1),
  faster: () => changeSpeed(1),
  unsure: () => nextUnsure(1),
  speaker: () => chooseSpeaker(),
  insert: () => addTurn(),
  undo,
  redo,
  open: openFile,
  save,
  "save-in-place": saveInPlace,
  download,
  locate: () => byId("recording").click(),
  follow: () => showTime(player.currentTime),
  "show-help": () => showDialog(byId("help")),
  details: () => (byId("details").ariaExpanded = `${document.body.classList.toggle("details")}`),
};

// A Latin letter means itself. Other keys go by their place, so any layout works.
function keyNames({ key, code }) {
  if (/^[a-z/]$/i.test(key)) return [key.toLowerCase()];
  if (key === "?") return ["/"];
  const place =
    { Comma: ",", Period: ".", Slash: "/" }[code] ?? code.replace(/^(Key|Digit)(.)$/, "$2");
  return [place.length === 1 ? place.toLowerCase() : place, key];
}

function keysFor({ target, ctrlKey, metaKey, key }) {
  if (ctrlKey || metaKey)
    return target === searchField ? { ...CONTROL_KEYS, y: null, z: null } : CONTROL_KEYS;
  if (isTyping()) return TYPING_KEYS;
  if (target === searchField) return SEARCH_KEYS;
  if (target.matches("input")) return FIELD_KEYS;
  return target.matches("button") && (key === " " || key === "Enter") ? {} : READING_KEYS;
}

addEventListener("keydown", (event) => {
  // Alt, and AltGr as Ctrl+Alt, type letters in many layouts.
  if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const keys = keysFor(event);
  const command = keyNames(event)
    .map((name) => keys[name])
    .find(Boolean);
  if (command && command(event) !== false) event.preventDefault();
});

// A clicked button takes no focus: the selection stays, and Space does not press it again.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button, canvas, video") || event.target.closest("dialog")) return;
  event.preventDefault();
  if (!isTyping() || event.target.closest("#play, canvas, video")) leaveText();
});
for (const [id, command] of Object.entries(BUTTONS)) byId(id).onclick = () => command();
searchField.oninput = search;

function draw() {
  // The current word moves with the text around it.
  const { id, word } = currentPlace ?? {};
  const turn = turnById(id);
  const same = turn && wordPlaces(turn).find((place) => place.word === word);
  currentPlace = same || (currentPlace && placeAt(player.currentTime));
  drawTurns();
  drawSpeakers();
  drawHead();
  drawToolbar();
  drawMatchCount();
  drawTimeline();
}

changeListeners.push(draw);
draw();
startPlayer();
startEditing();
startFiles();
startDraft();
leaveText();
