// The screen of one meeting: its keys, what stands beside the text, and keeping up with the server.

const MOST_WORDS_BEFORE_HIT = 8; // of its sentence, that are played first
const FORMAT_NAMES = {
  docx: "Word",
  txt: "Plain text",
  md: "Markdown",
  html: "Page to listen and read",
  srt: "Subtitles",
  vtt: "Web subtitles",
  csv: "Table",
  json: "Words and times",
  rttm: "Who speaks when",
};

const unlessSelecting = (command) => (event) => !event.shiftKey && command();
const unlessInField = (command) => (event) => !event.target.matches("input") && command(event);

function addEditingKeys() {
  const spaceKey = (event) => (event.shiftKey && isTyping() ? playFromCursor() : togglePlay());
  Object.assign(KEYS.common, {
    Space: spaceKey,
    j: () => moveByTurn(1),
    k: () => moveByTurn(-1),
    u: (event) => nextUnsure(direction(event)),
    e: editCurrent,
    g: () => chooseSpeaker(),
    i: () => addTurn(),
    h: () => showReplace(true),
  });
  for (let number = 1; number <= 9; number++) KEYS.common[number] = () => giveToNumber(number);
  Object.assign(KEYS.control, {
    Enter: spaceKey,
    s: save,
    y: unlessInField(redo),
    z: unlessInField((event) => (event.shiftKey ? redo() : undo())),
  });
  Object.assign(KEYS.reading, { Enter: editCurrent, r: () => askForName(), x: chooseExport });
  Object.assign(KEYS.typing, {
    Escape: stopTyping,
    Backspace: () => joinAtCursor(-1),
    Delete: () => joinAtCursor(1),
    ArrowLeft: unlessSelecting(() => crossTurns(-1)),
    ArrowUp: unlessSelecting(() => crossTurns(-1)),
    ArrowRight: unlessSelecting(() => crossTurns(1)),
    ArrowDown: unlessSelecting(() => crossTurns(1)),
  });
  KEYS.field.Enter = (event) =>
    event.target.id === "replacement" ? replaceOne() : nextMatch(direction(event));
  KEYS.field.Tab = ({ target, shiftKey }) => {
    const [from, to] = (shiftKey ? ["replacement", "find"] : ["find", "replacement"]).map(byId);
    return target === from && !byId("replacing").hidden && to.focus();
  };
  Object.assign(BUTTONS, {
    back: showList,
    export: chooseExport,
    unsure: () => nextUnsure(1),
    speaker: () => chooseSpeaker(),
    insert: () => addTurn(),
    undo,
    redo,
    "show-help": () => showDialog(byId("help")),
    "show-replace": () => showReplace(byId("replacing").hidden),
    "replace-one": replaceOne,
    "replace-all": replaceAll,
  });
  byId("whole").onchange = () => showReplace(true);
  main.addEventListener("click", ({ target }) => {
    if (target.matches(".label")) chooseSpeaker(target.parentNode.turnId);
  });
  sidebarActions.speaker = askForName;
  sidebarActions.warning = ({ text, span }) => ({
    ...(span && { "Add text": () => addTurn(...span) }),
    Done: () => attempt("warning", () => request(atMeeting("settle"), { warning: text })),
  });
}

function drawTools() {
  const unsure = turns.reduce((sum, { words }) => sum + words.filter((w) => w.unsure).length, 0);
  setText(byId("unsure-count"), `${unsure}`);
  byId("unsure").hidden = !unsure;
  byId("undo").disabled = !undoStack.length;
  byId("redo").disabled = !redoStack.length;
  setText(byId("name"), (document.title = byId("name").title = head.name));
}

function chooseExport() {
  const list = byId("formats");
  list.replaceChildren();
  for (const kind of Object.keys(FORMAT_NAMES).filter((kind) => head.formats.includes(kind))) {
    const button = add(list, "button", { textContent: FORMAT_NAMES[kind] });
    add(button, "span", { textContent: `.${kind}`, className: "hint" });
    button.onclick = () => download(kind);
  }
  showDialog(byId("exporting"));
  list.firstChild.focus();
}

async function download(kind) {
  closeDialog(byId("exporting"));
  await save();
  if (isUnsaved() && (hasFailed || conflicts.length))
    return showRemark("Nothing was exported, as your edits are not saved yet.");
  await attempt("export", async () => {
    const content = await request(
      atMeeting(`export/${kind}${byId("clean").checked ? "?clean" : ""}`),
    );
    const href = URL.createObjectURL(content);
    Object.assign(document.createElement("a"), { href, download: `${head.stem}.${kind}` }).click();
  });
}

function drawMinutes(minutes) {
  byId("minutes").hidden = !minutes;
  drawPart("minute-list", minutes, (list) => {
    if (minutes?.remark) add(list, "p", { textContent: minutes.remark, className: "hint" });
    for (const { kind, text, start, speaker, quote } of minutes?.entries ?? []) {
      const tag = kind === "heading" ? "h3" : start === null ? "p" : "button";
      const entry = add(list, tag, { textContent: text, className: kind, dir: "auto" });
      if (start === null) continue;
      add(entry, "span", { textContent: `▶ ${clock(start)} ${speaker}`, className: "hint" });
      Object.assign(entry, { title: quote, onclick: () => playFrom(start) });
    }
  });
}

function drawTiming(job) {
  const isDue = head.timed === false && head.hasRecording && head.isOfRecording;
  byId("timing").hidden = !isDue;
  drawPart("timing", job, (bar) => {
    if (job?.is_running) return drawJob(add(bar, "p", { className: "job" }), job);
    const offer = "The words’ times are estimates, so the marked word may not be the spoken one.";
    add(bar, "p", { textContent: job?.error ? `The words were not timed: ${job.error}.` : offer });
    const start = () => attempt("job", () => request("jobs", { meetings: [meetingId] }));
    addButtons(bar, { "Time the words": start });
  });
}

async function keepUp() {
  let shownRemark = "";
  for (; ; await pause(POLL_MILLISECONDS)) {
    await exchange;
    await attempt("reading", async () => {
      const known = version;
      const state = await ask(atMeeting("state"));
      if (state.version !== version && version === known) version = null;
      if (!version || hasFailed) await save();
      if (state.remark !== shownRemark) showRemark((shownRemark = state.remark), "exports");
      drawTiming(state.job);
      drawMinutes(state.minutes);
      await restoreUnsaved();
    });
    drawStatus();
  }
}

// Marks the words that a search found, and plays their sentence.
function showHit({ start, note, text, marked, rest }) {
  const same = turns.filter((turn) => turn.note === note && text.endsWith(textOf(turn.words)));
  const distance = ({ id }) => Math.abs(timeAt(caretAt(id, 0)) - start);
  const [turn] = same.sort((a, b) => distance(a) - distance(b));
  if (!turn) return playFrom(start);
  const from = lengthOf(turn) - rest.length;
  findField.value = marked;
  find();
  currentMatch = matchesIn(turn).find((match) => match.to > from) ?? caretAt(turn.id, 0);
  const index = wordIndexAt(turn.words, currentMatch.from + 1);
  const opening =
    turn.words.slice(0, index).findLastIndex((word) => /[.?!。？]$/.test(word.text)) + 1;
  const place = wordPlaces(turn)[Math.max(opening, index - MOST_WORDS_BEFORE_HIT)] ?? currentMatch;
  showPlace(place);
  reveal(currentMatch);
  drawMatchCount();
  play();
}

async function showMeeting(id, hit) {
  byId("library").hidden = true;
  byId("meeting").hidden = false;
  byId("conflicts").after(byId("messages"));
  byId("messages").replaceChildren();
  addEditingKeys();
  startPage();
  startEditing();
  startDialogs();
  rememberNumbers(`speakers ${id}`);
  changeListeners.push(drawTools);
  startSaving(id);
  for (await save(); !head.name; await save()) await pause(POLL_MILLISECONDS);
  startRecording();
  byId("clean").checked = head.isClean;
  const at = new URLSearchParams(location.search).get("at");
  if (hit) showHit(hit);
  else if (at) playFrom(Number(at) || 0);
  keepUp();
}
