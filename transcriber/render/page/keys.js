// Keys and buttons, and starting a transcript's screen. The review adds to these tables.

const direction = (event) => (event.shiftKey ? -1 : 1);

const KEYS = {
  // These work alone outside a field or a turn's text, and with Ctrl or ⌘ anywhere.
  common: {
    Space: togglePlay,
    j: () => stepTurn(1),
    k: () => stepTurn(-1),
    f: follow,
    ",": () => changeSpeed(-1),
    ".": () => changeSpeed(1),
    "/": (event) => (event.key === "?" ? byId("show-help").click() : focusFind()),
  },
  control: { Enter: togglePlay, f: focusFind }, // some systems take Ctrl+Space for the layout
  reading: { ArrowLeft: () => stepWord(-1), ArrowRight: () => stepWord(1), Escape: leaveText },
  typing: {},
  field: { Escape: leaveText, Enter: (event) => nextMatch(direction(event)) },
};

const BUTTONS = {
  play: togglePlay,
  slower: () => changeSpeed(-1),
  faster: () => changeSpeed(1),
  previous: () => nextMatch(-1),
  next: () => nextMatch(1),
  follow,
  "show-help": () => byId("help").showModal(),
  "close-help": () => byId("help").close(),
  details: () => (byId("details").ariaExpanded = `${byId("meeting").classList.toggle("details")}`),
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
  if (ctrlKey || metaKey) return { ...KEYS.common, ...KEYS.control };
  if (isTyping()) return KEYS.typing;
  if (target.matches("input")) return KEYS.field;
  const presses = target.matches("button, a, summary") && (key === " " || key === "Enter");
  return presses ? {} : { ...KEYS.common, ...KEYS.reading };
}

// A command returns false where the key should do what it always does.
function onKey(event) {
  // Alt, and AltGr as Ctrl+Alt, type letters in many layouts.
  if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const keys = keysFor(event);
  const command = keyNames(event)
    .map((name) => keys[name])
    .find(Boolean);
  if (command && command(event) !== false) event.preventDefault();
}

// A clicked button takes no focus: the selection stays, and Space does not press it again.
function onMouseDown(event) {
  if (!event.target.closest("button, canvas, video") || event.target.closest("dialog")) return;
  event.preventDefault();
  if (!isTyping() || event.target.closest("#play, canvas, video")) leaveText();
}

function draw(before) {
  // The current word moves with the text around it.
  const { id, word } = currentPlace ?? {};
  const turn = turnById(id);
  const isSame = (other) => other.start === word?.start && other.text.trim() === word.text.trim();
  const same = turn && wordPlaces(turn).find((place) => isSame(place.word));
  currentPlace = same || (currentPlace && placeAt(player.currentTime));
  drawTurns();
  drawHighlights();
  drawSpeakers();
  drawHead();
  drawMatchCount();
  if (!hasSameSpans(before)) drawTimeline();
  drawTime();
}

function startPage() {
  addEventListener("keydown", onKey);
  addEventListener("mousedown", onMouseDown);
  for (const [id, command] of Object.entries(BUTTONS)) byId(id).onclick = () => command();
  findField.oninput = find;
  changeListeners.unshift(draw);
  startPlayer();
  startMoving();
  leaveText();
}
