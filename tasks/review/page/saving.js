// Saving. The page sends the text as it last had it from the server and as it is now. The server
// makes that change to the Markdown, whatever else has happened to it, and answers with the result.

const SAVE_MILLISECONDS = 250; // after the latest edit
const LONGEST_WAIT_MILLISECONDS = 2000; // while the typing has no pause
const tabId = crypto.randomUUID();
let meetingId = null;
let saved = turns; // the turns when they last agreed with the Markdown
let base = []; // as the server reads them, like `unanswered`
let unanswered = null; // sent again first: it may have been written, and must not count twice
let version = null; // of the Markdown, at the latest answer
let hasFailed = false;
let exchange = Promise.resolve();
let saveTimer = null;
let waitingSince = null;

const atMeeting = (path) => `meetings/${meetingId}/${path}`;
const isUnsaved = () => turns !== saved;
const unsavedKey = () => unsavedPrefix(meetingId) + tabId;

function asEntries(some) {
  return some.flatMap(({ id, speaker, note, words }) => {
    const spoken = words.filter((word) => word.text.trim());
    const [start, end] = [spoken[0]?.start ?? 0, spoken.at(-1)?.end ?? 0];
    return spoken.length ? { id, speaker, note, text: textOf(words), start, end } : [];
  });
}

function saveSoon() {
  clearTimeout(saveTimer);
  waitingSince ??= Date.now();
  const left = waitingSince + LONGEST_WAIT_MILLISECONDS - Date.now();
  saveTimer = setTimeout(save, Math.min(SAVE_MILLISECONDS, left));
}

// One exchange at a time. It resolves once this one is over, saved or not.
function save() {
  clearTimeout(saveTimer);
  waitingSince = null;
  exchange = exchange.then(async () => {
    hasFailed = !(await attempt("saving", async () => {
      if (unanswered) await send(unanswered, null);
      if (isUnsaved() || !version) await send(asEntries(turns), turns);
    }));
    if (!isUnsaved()) stash.remove(unsavedKey());
    else if (hasFailed || conflicts.length) keepUnsaved();
    drawStatus();
  });
  return exchange;
}

async function send(mine, shown) {
  if (isUnsaved()) unanswered = mine;
  const reply = await ask(atMeeting("save"), { base, mine, choices, timed: head.timed ?? null });
  unanswered = null;
  version = reply.version;
  showConflicts(reply.conflicts);
  if (conflicts.length) return;
  // Typing that went on meanwhile is the next change, and the answer to that has this one's news.
  if (turns === shown) takeIn(reply);
  else base = mine;
}

// Turns that the page has as they are come without their words.
function takeIn(reply) {
  const own = new Map(turns.map((turn) => [turn.id, turn]));
  const next = reply.turns.map((given) => {
    const [old, turn] = [own.get(given.id), given.words && readTurn(given)];
    if (!turn) return old;
    if (!old || !readsSame(old, turn)) endGroup();
    else if (lengthOf(old) !== lengthOf(turn)) return old; // a space was just typed
    return turn;
  });
  // The Markdown cannot hold an empty turn, but the one that is about to be typed in stays.
  const cursor = document.querySelector("dialog[open]") ? placeUnderDialog : selectedPlace();
  const index = indexOfTurn(cursor?.id);
  if (index >= 0 && isEmpty(turns[index])) {
    const earlier = new Set(turns.slice(0, index).map(({ id }) => id));
    next.splice(next.findLastIndex(({ id }) => earlier.has(id)) + 1, 0, turns[index]);
  }
  [head, saved, base] = [reply.head, next, asEntries(next)];
  keepingCursor(() => setTurns(next));
}

function keepUnsaved() {
  stash.set(unsavedKey(), { base, unanswered, mine: asEntries(turns) });
}

// Takes over what a closed tab could not save. An open tab holds the lock of its own.
async function restoreUnsaved() {
  for (const key of stash.keys(unsavedPrefix(meetingId))) {
    await navigator.locks.request(key, { ifAvailable: true }, async (lock) => {
      await exchange;
      const left = lock && !isUnsaved() && stash.get(key);
      if (!left) return;
      ({ base, unanswered } = left);
      head = { ...head, timed: null };
      const restored = ({ text, start, end, ...rest }) =>
        newTurn({ ...rest, start, end, words: rest.note ? [{ text }] : spread(text, start, end) });
      setTurns(left.mine.map(restored));
      keepUnsaved();
      stash.remove(key);
      showRemark("Edits that a closed tab could not save have been restored.");
    });
  }
}

function drawStatus() {
  const isStuck = hasFailed || !isConnected || conflicts.length > 0;
  const status = !isUnsaved() ? "Saved" : isStuck ? "Not saved" : "Saving…";
  setText(byId("status"), head.name ? status : "");
  byId("status").classList.toggle("stuck", isUnsaved() && isStuck);
}

function startSaving(id) {
  meetingId = id;
  navigator.locks.request(unsavedKey(), () => new Promise(() => {}));
  changeListeners.push(drawStatus, () => isUnsaved() && saveSoon());
  addEventListener("pagehide", () => isUnsaved() && keepUnsaved());
  addEventListener("beforeunload", (event) => {
    if (!isUnsaved()) return;
    keepUnsaved();
    save();
    event.preventDefault();
  });
}
