// Showing the turns, their highlights and the text cursor.
// A `place` is { id, from, to }: a range of characters in one turn.
// Each turn is plain text under CSS highlights, so marking words never disturbs typing.

const main = byId("turns");
const views = new Map(); // by turn id
const visibleIds = new Set();
const visibility = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries)
      visibleIds[isIntersecting ? "add" : "delete"](target.turnId);
    drawHighlights();
  },
  { root: main, rootMargin: "400px" },
);

function colourOf(speaker) {
  const hue = (250 + speaker * 137.5) % 360;
  return isPerson(transcript.names[speaker]) ? `oklch(0.6 0.13 ${hue})` : "#8b939d";
}

function createView(id) {
  const section = byId("turn").content.firstElementChild.cloneNode(true);
  const [label, stamp, text, notes] = [".label", ".stamp", ".text", ".notes"].map((s) =>
    section.querySelector(s),
  );
  section.turnId = id;
  visibility.observe(section);
  views.set(id, { section, label, stamp, text, notes });
  return views.get(id);
}

function drawTurns() {
  const ids = new Set(transcript.turns.map(({ id }) => id));
  for (const [id, { section }] of views) {
    if (ids.has(id)) continue;
    if (section.contains(document.activeElement)) leaveText();
    visibility.unobserve(section);
    section.remove();
    views.delete(id);
    visibleIds.delete(id);
  }
  let next = main.firstElementChild;
  for (const turn of transcript.turns) {
    const view = views.get(turn.id) ?? createView(turn.id);
    const name = nameOf(transcript, turn);
    if (view.section === next) next = next.nextElementSibling;
    else main.insertBefore(view.section, next);
    if (view.turn === turn && view.name === name) continue;
    Object.assign(view, { turn, name });
    view.section.style.setProperty("--voice", colourOf(turn.speaker));
    view.section.classList.toggle("unlabelled", name === null);
    setText(view.label, name ?? "Add speaker");
    setText(view.stamp, clock(turn.start));
    setText(view.text, textOf(turn.words));
    setText(view.notes, turn.notes.join("\n").trim());
  }
  byId("empty").hidden = transcript.turns.length > 0;
  drawHighlights();
}

// The browser may have divided the text into several nodes.
function boundaryAt(element, offset) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (offset <= walker.currentNode.length) return [walker.currentNode, offset];
    offset -= walker.currentNode.length;
  }
  return [element, 0];
}

function rangeOf({ id, from, to }) {
  const { text } = views.get(id);
  const range = new Range();
  range.setStart(...boundaryAt(text, from));
  range.setEnd(...boundaryAt(text, to));
  return range;
}

// Only the turns on screen are marked, which keeps a long transcript fast.
function highlight(name, placesIn) {
  const places = [...visibleIds].flatMap((id) =>
    views.has(id) ? placesIn(views.get(id).turn) : [],
  );
  CSS.highlights?.set(
    name,
    new Highlight(...places.map((place) => new StaticRange(rangeOf(place)))),
  );
}

function drawHighlights() {
  highlight("unsure", unsureIn);
  highlight("match", matchesIn);
  highlight("now", ({ id }) => (id === currentPlace?.id ? [currentPlace] : []));
}

const wordPlaces = ({ id, words }) => located(words).map((place) => ({ ...place, id }));
const unsureIn = (turn) => wordPlaces(turn).filter(({ word }) => word.unsure);
const isTyping = () => document.activeElement.matches(".text");
const leaveText = () => {
  getSelection().removeAllRanges();
  main.focus({ preventScroll: true });
};

// The selection in the turn that is being edited, or null.
function selectedPlace() {
  if (!isTyping() || !getSelection().rangeCount) return null;
  const text = document.activeElement;
  const selected = getSelection().getRangeAt(0);
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const from = before.toString().length;
  return { id: text.parentNode.turnId, from, to: from + selected.toString().length };
}

function selectPlace(place) {
  reveal(place);
  views.get(place.id).text.focus({ preventScroll: true });
  const { startContainer, startOffset, endContainer, endOffset } = rangeOf(place);
  getSelection().setBaseAndExtent(startContainer, startOffset, endContainer, endOffset);
}

function reveal(place) {
  const { section } = views.get(place.id);
  // A turn that is off screen is not laid out, so its words have no position yet.
  if (!visibleIds.has(place.id)) section.scrollIntoView({ block: "center" });
  const box = rangeOf(place).getClientRects()[0] ?? section.getBoundingClientRect();
  const { top, bottom, height } = main.getBoundingClientRect();
  const margin = height / 8;
  if (box.top < top + margin || box.bottom > bottom - margin)
    main.scrollTop += box.top - top - height / 3;
}

// A closing dialog gives the focus back, but not the text cursor, so typing would go nowhere.
function showDialog(dialog) {
  const [place, shown] = [selectedPlace(), transcript];
  dialog.onclose = () => place && transcript === shown && selectPlace(place);
  dialog.showModal();
}
