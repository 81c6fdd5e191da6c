// Unsaved work, kept in the browser's storage until it is safely in a file.

const DRAFT_KEY = `transcriber draft ${location.pathname} ${data.duration}`;
// Holds no text: only that a Markdown newer than this page exists.
const NEWER_KEY = `transcriber newer ${location.pathname}`;
const DRAFT_DELAY = 300; // milliseconds
let savedText = toMarkdown(transcript); // what the Markdown file is believed to hold
let downloadedText = null; // the latest download, which may have been cancelled
let draftTimer = null;

const isUnsaved = () => toMarkdown(transcript) !== savedText;

function readStorage(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function writeStorage(key, value) {
  try {
    if (value) localStorage.setItem(key, JSON.stringify(value));
    else localStorage.removeItem(key);
  } catch {
    if (value && key === DRAFT_KEY)
      showMessage("This browser cannot keep your changes. Save before you close the page.");
  }
}

function drawStatus(text = toMarkdown(transcript)) {
  const saved = undoStack.length ? "Saved" : "";
  const unsaved = text === downloadedText ? "Sent to downloads" : "Not saved yet";
  setText(byId("status"), text === savedText ? saved : unsaved);
}

function cancelDraft() {
  clearTimeout(draftTimer);
  draftTimer = null;
}

function keepDraft() {
  cancelDraft();
  const text = toMarkdown(transcript);
  const draft = {
    text,
    savedText,
    downloadedText,
    names: speakerNames(),
    fingerprint: data.fingerprint,
  };
  writeStorage(DRAFT_KEY, text === savedText ? null : draft);
  drawStatus(text);
}

function scheduleDraft() {
  draftTimer ??= setTimeout(keepDraft, DRAFT_DELAY);
}

function markSaved(text) {
  [savedText, downloadedText] = [text, null];
  writeStorage(NEWER_KEY, sameContent(text, data.markdown) ? null : data.fingerprint);
  keepDraft();
}

function adoptDraft(draft) {
  ({ savedText, downloadedText } = draft);
  takeIn(readMarkdown(draft.text, draft.names), draft.names);
  cancelDraft(); // it is stored already, and two tabs must not answer each other forever
  drawStatus();
}

function discardDraft() {
  commit(
    fromFile(
      readMarkdown(savedText, [...speakerNames(), ...data.names]),
      data.names,
      transcript.turns,
    ),
  );
  showMessage();
}

function startDraft() {
  const draft = readStorage(DRAFT_KEY);
  changeListeners.push(scheduleDraft);
  if (draft) {
    adoptDraft(draft);
    // The program has written the page again since the draft was made.
    const conflicts = draft.fingerprint === data.fingerprint ? [] : mergeText(data.markdown);
    if (conflicts.length) showConflicts(conflicts);
    else if (isUnsaved())
      showMessage("Your unsaved changes are back.", { "Discard them": discardDraft });
  } else if (readStorage(NEWER_KEY) === data.fingerprint) {
    showMessage(`Your corrections are in ${FILE_NAME}, which is newer than this page.`, {
      "Open it": openFile,
    });
  }
  const flush = () => draftTimer && keepDraft();
  addEventListener("pagehide", flush);
  document.addEventListener("visibilitychange", flush);
  addEventListener("storage", ({ key }) => {
    const other = key === DRAFT_KEY && readStorage(key);
    if (other?.fingerprint === data.fingerprint) adoptDraft(other);
  });
  addEventListener("beforeunload", (event) => {
    flush();
    if (![savedText, downloadedText].includes(toMarkdown(transcript))) event.preventDefault();
  });
}
