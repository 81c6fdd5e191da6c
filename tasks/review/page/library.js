// The first screen: the folder's meetings, and the search over all of them.

const PAGE_SIZE = 50; // hits
const RESCAN_MILLISECONDS = 5000;
const searchField = byId("search");
let meetings = [];
let jobs = {};
let hitLimit = PAGE_SIZE;
let isSearching = false;
let cameFromList = false;

const isListShown = () => !byId("library").hidden;

// A browser plays only after a click in the same document, so the meeting opens in this one.
function addLink(parent, id, hit) {
  const href = `?meeting=${id}${hit ? `&at=${hit.start}` : ""}`;
  const link = add(parent, "a", { href });
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState({ query: searchField.value }, "");
    history.pushState(null, "", href);
    cameFromList = true;
    showMeeting(id, hit);
  };
  return link;
}

async function showList() {
  await save();
  if (cameFromList) history.back();
  else location.assign(root);
}

function startJobs(some) {
  const body = { meetings: some.map(({ id }) => id), diarize: byId("diarize").checked };
  attempt("job", async () => {
    jobs = await ask("jobs", body);
    drawMeetings();
  });
}

function drawMeeting(row, meeting, job, hasUnsaved) {
  const { id, name, date, duration, speakers, warnings, opens, lacks } = meeting;
  const title = opens ? addLink(row, id) : add(row, "span");
  Object.assign(title, { textContent: name, className: "name", dir: "auto" });
  add(row, "span", { textContent: date, className: "date" });
  add(row, "span", {
    textContent: duration === null ? "" : clock(duration, duration),
    className: "length",
  });
  add(row, "span", { textContent: speakers, title: speakers, className: "people", dir: "auto" });
  const action = add(row, "span", { className: "job" });
  if (job?.is_running) drawJob(action, job);
  else if (lacks) {
    const [textContent, className] =
      lacks === "times" ? ["Time the words", "quiet"] : ["Transcribe", ""];
    add(action, "button", { textContent, className, onclick: () => startJobs([meeting]) });
  }
  const failure = job?.error && lacks ? [`It failed: ${job.error}.`] : [];
  const unsaved = hasUnsaved
    ? ["This browser holds edits that are not saved. Open it to save them."]
    : [];
  const summary = warnings.length > 1 ? [`${warnings[0]} (${warnings.length - 1} more)`] : warnings;
  for (const textContent of [...unsaved, ...failure, ...summary])
    add(row, "p", { textContent, className: "warning", title: warnings.join("\n") });
}

function drawMeetings() {
  const rows = meetings.map(({ id }) => `row-${id}`);
  drawPart("meetings", rows, (list) => {
    for (const id of rows) drawnParts.delete(add(list, "li", { id }).id);
  });
  const unsaved = stash.keys("unsaved");
  for (const meeting of meetings) {
    const hasUnsaved = unsaved.some((key) => key.startsWith(unsavedPrefix(meeting.id)));
    const content = [meeting, jobs[meeting.id], hasUnsaved];
    drawPart(`row-${meeting.id}`, content, (row) => drawMeeting(row, ...content));
  }
  const due = meetings.filter(({ id, lacks }) => lacks === "transcript" && !jobs[id]?.is_running);
  byId("untranscribed").hidden = !due.length;
  const subject = counted(due.length, "recording has", "recordings have");
  setText(byId("due"), `${subject} no transcript yet.`);
  byId("transcribe-all").hidden = due.length < 2;
  byId("transcribe-all").onclick = () => startJobs(due);
  byId("no-meetings").hidden = meetings.length > 0;
  const hours = meetings.reduce((sum, { duration }) => sum + duration, 0) / 3600;
  const length = hours < 2 ? "" : `, ${Math.round(hours)} hours`;
  setText(byId("total"), counted(meetings.length, "meeting") + length);
}

function drawHits({ hits, total, absent, unread }) {
  const names = new Map(meetings.map((meeting) => [meeting.id, meeting]));
  drawPart("hits", [hits, names.size], (list) => {
    hits.forEach((hit, index) => {
      const { name, date, duration } = names.get(hit.meeting) ?? {};
      if (!hit.hasAll && hits[index - 1]?.hasAll !== false)
        add(list, "li", { textContent: "With only some of the words", className: "divider" });
      const link = addLink(add(list, "li"), hit.meeting, hit);
      const where = add(link, "p", { className: "where" });
      add(where, "b", { textContent: name, dir: "auto" });
      const who = hit.note ? (hit.note === "heading" ? "Heading" : "Note") : hit.speaker;
      for (const textContent of [date, who, clock(hit.start, duration)].filter(Boolean))
        add(where, "span", { textContent, dir: "auto" });
      addPieces(add(link, "p", { dir: "auto" }), hit.pieces);
    });
  });
  const found = total ? counted(total, "passage") : "Nothing found";
  const lacking = total && absent.length ? `. No meeting has “${absent.join("” or “")}”.` : "";
  const rest = unread ? ` so far; ${counted(unread, "meeting")} still to read…` : lacking;
  setText(byId("outcome"), found + rest);
  byId("more").hidden = hits.length >= total;
}

// Each answer also reads some transcripts, so this goes on until all are read. True if it read any.
async function search() {
  const query = searchField.value.trim();
  [byId("results").hidden, byId("listing").hidden] = [!query, Boolean(query)];
  if (isSearching) return false;
  isSearching = true;
  let hasRead = false;
  await attempt("search", async () => {
    for (let isDone = false; !isDone && isListShown();) {
      const asked = { query: searchField.value, limit: hitLimit };
      const answer = await ask("search", asked);
      if (asked.query.trim()) drawHits(answer);
      hasRead ||= answer.read > 0;
      isDone = !answer.unread && asked.query === searchField.value && asked.limit === hitLimit;
    }
  });
  isSearching = false;
  return hasRead;
}

async function listMeetings() {
  meetings = await ask("meetings");
  drawMeetings();
}

// The arrows go through the meetings or the hits, and a letter goes into the search field.
function onLibraryKey(event) {
  const { key, target } = event;
  if (!isListShown() || event.ctrlKey || event.metaKey || event.altKey) return;
  if (/^\S$/u.test(key)) return searchField.focus();
  const links = byId(byId("results").hidden ? "meetings" : "hits").querySelectorAll("a");
  const stops = [searchField, ...links];
  const by = { ArrowDown: 1, ArrowUp: -1, Enter: Number(target === searchField) }[key];
  const next = by && stops[stops.indexOf(target) + by];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

async function showLibrary() {
  byId("library").hidden = false;
  byId("library-header").append(byId("messages"));
  byId("diarize").checked = data.diarize;
  searchField.value = history.state?.query ?? "";
  searchField.focus();
  searchField.oninput = () => {
    hitLimit = PAGE_SIZE;
    search();
  };
  byId("more").onclick = () => {
    hitLimit += PAGE_SIZE;
    search();
  };
  addEventListener("keydown", onLibraryKey);
  const running = () => Object.values(jobs).filter((job) => job.is_running).length;
  for (let scanned = -Infinity; isListShown(); await pause(POLL_MILLISECONDS)) {
    await attempt("listing", async () => {
      const before = running();
      jobs = await ask("jobs");
      const isOld = !document.hidden && Date.now() - scanned > RESCAN_MILLISECONDS;
      if (!(isOld || running() < before)) return drawMeetings();
      await listMeetings();
      if (await search()) await listMeetings(); // now with the speakers' names
      scanned = Date.now();
    });
  }
}
