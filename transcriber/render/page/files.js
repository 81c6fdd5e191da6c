// Opening and saving the Markdown.

const FILE_NAME = `${pageName().replace(/\.html?$/i, "")}.md`;
const canWriteFiles = "showOpenFilePicker" in window;
let fileHandle = null;

function pageName() {
  const name = location.pathname.split("/").pop();
  try {
    return decodeURIComponent(name);
  } catch {
    return name; // not UTF-8
  }
}

// The header lines that say which recording a Markdown is of.
function identity({ head }) {
  const entries = new Map(head.map(readEntry));
  return [
    head.find((line) => line.startsWith("# "))?.trim(),
    entries.get("Date"),
    entries.get("Duration"),
  ];
}

// The user may have changed any one of those lines, or removed them.
function isOfThisRecording(text) {
  const [own, other] = [data.markdown, text].map((markdown) => readMarkdown(markdown, []));
  const expected = identity(own);
  const agreement = identity(other).flatMap((line, i) => (line ? line === expected[i] : []));
  const differences = agreement.filter((same) => !same).length;
  return differences < 2 && (other.paragraphs.length > 0 || agreement.includes(true));
}

async function readText(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text.`);
  }
  if (text && !isOfThisRecording(text))
    throw new Error(`${file.name} is not a transcript of this recording.`);
  return text;
}

// Takes in what the file now holds, keeps unsaved changes, and returns the conflicts between them.
function mergeText(text) {
  const names = [...speakerNames(), ...data.names];
  const read = (markdown) => readMarkdown(markdown, names);
  const own = toMarkdown(transcript);
  let conflicts = [];
  if (text !== own && text !== savedText && text !== downloadedText) {
    let file = read(text);
    if (own !== savedText) {
      const base = closest([savedText, downloadedText ?? savedText].map(read), file);
      ({ file, conflicts } = mergeFiles(base, read(own), file));
    }
    takeIn(file);
  }
  markSaved(text);
  return conflicts;
}

function showConflicts(times) {
  const some = [...new Set(times.map((time) => clock(time)))].slice(0, 8).join(", ");
  showMessage(
    `The file and this page both changed the turns at ${some}. Where the words differ, both versions are shown. Check them, then save.`,
  );
}

// A save dialog would empty the file before the page could see what it holds.
async function pickFile() {
  const types = [{ description: "Markdown", accept: { "text/markdown": [".md"] } }];
  const [handle] = await showOpenFilePicker({ id: "transcript", types });
  return handle;
}

async function openText(file) {
  const text = await readText(file);
  if (!text) throw new Error(`${file.name} is empty.`);
  const conflicts = mergeText(text);
  if (conflicts.length) showConflicts(conflicts);
  else
    showMessage(
      `Opened ${file.name}.${isUnsaved() ? " It lacks changes that you see here; save to add them." : ""}`,
    );
}

function showOpenError(error) {
  if (error.name !== "AbortError") showMessage(`Not opened. ${error.message}`);
}

async function openFile() {
  if (!canWriteFiles) return byId("markdown").click();
  try {
    const handle = await pickFile();
    await openText(await handle.getFile());
    fileHandle = handle;
  } catch (error) {
    showOpenError(error);
  }
}

async function saveInPlace() {
  try {
    const handle = fileHandle ?? (await pickFile());
    const existing = await readText(await handle.getFile());
    const changedElsewhere =
      existing && ![savedText, downloadedText].some((text) => sameContent(text, existing));
    const conflicts = existing ? mergeText(existing) : [];
    fileHandle = handle;
    if (conflicts.length) return showConflicts(conflicts);
    const text = toMarkdown(transcript);
    if (text !== existing) {
      const stream = await handle.createWritable();
      await stream.write(text);
      await stream.close();
    }
    markSaved(text);
    setText(byId("status"), "Saved");
    showMessage(
      changedElsewhere && `Saved, together with the changes that were already in ${handle.name}.`,
    );
  } catch (error) {
    fileHandle = null;
    const reason =
      { AbortError: "", NotAllowedError: "The browser may not edit the file. " }[error.name] ??
      `${error.message} `;
    showMessage(`Not saved. ${reason}Your changes are still here.`, {
      "Download instead": download,
    });
  }
}

// A page cannot tell whether a download was cancelled, so the draft stays until the user says.
function download() {
  if (data.partial && savedText === data.markdown)
    return showMessage(
      `${FILE_NAME} has comments or struck-out text that this page leaves out. Open it, then save again, so that they are kept.`,
      { "Open it": openFile },
    );
  const text = (downloadedText = toMarkdown(transcript));
  const href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: FILE_NAME }).click();
  keepDraft();
  showMessage(
    `Move ${FILE_NAME} from your downloads to the folder of this page, in place of the old one. If you have edited the old one elsewhere, first choose Open, then save again.`,
    {
      "I have moved it"() {
        markSaved(text);
        showMessage();
      },
    },
  );
}

function save() {
  if (fileHandle) saveInPlace();
  else if (canWriteFiles) showDialog(byId("first-save"));
  else download();
}

function startFiles() {
  setText(byId("file-name"), FILE_NAME);
  byId("markdown").onchange = async ({ target }) => {
    if (target.files[0]) await openText(target.files[0]).catch(showOpenError);
    target.value = ""; // so that the same file can be chosen again
  };
}
