// The speakers, warnings and facts beside the text, and the message above it.

const nameFields = []; // by speaker
let drawnHead = "";

function createNameField(speaker) {
  const row = add(byId("names"), "label");
  const key = add(row, "kbd");
  const field = add(row, "input", { autocomplete: "off", dir: "auto", spellcheck: false });
  let before;
  field.onfocus = () => {
    before = transcript.names[speaker];
    endGroup();
  };
  field.oninput = () =>
    commit(renameSpeaker(transcript, speaker, oneLine(field.value) || before), field);
  // Not on input: "Ann" on the way to "Anna" must not merge with another Ann.
  field.onblur = () => {
    const name = transcript.names[speaker];
    const kept = transcript.names.findIndex((other, index) => other === name && index !== speaker);
    if (name && kept >= 0) commit(mergeSpeakers(transcript, speaker, kept), field);
    else field.value = name ?? "";
  };
  return { row, key, field };
}

function drawSpeakers() {
  while (nameFields.length < transcript.names.length)
    nameFields.push(createNameField(nameFields.length));
  let number = 0;
  nameFields.forEach(({ row, key, field }, speaker) => {
    const name = transcript.names[speaker];
    row.hidden = !name;
    if (!name) return;
    row.style.setProperty("--voice", colourOf(speaker));
    setText(key, `${++number}`);
    field.ariaLabel = `Name of speaker ${number}`;
    const beingTyped = field === lastGroup && field === document.activeElement;
    if (!beingTyped && field.value !== name) field.value = name;
  });
  byId("speakers").hidden = !number;
}

function addButtons(parent, actions) {
  const row = add(parent, "div", { className: "actions" });
  for (const [textContent, onclick] of Object.entries(actions))
    add(row, "button", { textContent, onclick });
}

function drawWarning(text, warning) {
  const item = add(byId("warning-list"), "li");
  add(item, "p", { textContent: text });
  if (!warning?.span) return;
  const [start, end] = warning.span;
  addButtons(item, {
    Listen() {
      showTime(start);
      play();
    },
    "Add text": () => addTurn(start, end),
    Done: () => commit(removeHeadLine(transcript, warning)),
  });
}

function drawHead() {
  const head = currentHead(transcript);
  const lines = head.map(({ line }) => line).join("\n");
  if (lines === drawnHead) return;
  drawnHead = lines;
  byId("facts").replaceChildren();
  byId("warning-list").replaceChildren();
  for (const { line, warning } of head) {
    const [key, value] = readEntry(line);
    if (key === "Warning") drawWarning(value, warning);
    else if (key) {
      add(byId("facts"), "dt", { textContent: key });
      add(byId("facts"), "dd", { textContent: value });
    }
  }
  const warnings = byId("warning-list").children.length;
  byId("warnings").hidden = !warnings;
  setText(byId("warning-count"), warnings ? `${warnings}` : "");
}

function drawToolbar() {
  const unsure = transcript.turns.reduce(
    (sum, { words }) => sum + words.filter((word) => word.unsure).length,
    0,
  );
  setText(byId("unsure-count"), `${unsure}`);
  byId("unsure").hidden = !unsure;
  byId("undo").disabled = !undoStack.length;
  byId("redo").disabled = !redoStack.length;
}

// Without text, this hides the message.
function showMessage(text, actions = {}) {
  const message = byId("message");
  message.hidden = !text;
  message.replaceChildren();
  if (!text) return;
  add(message, "p", { textContent: text });
  addButtons(message, { ...actions, Close: () => showMessage() });
}
