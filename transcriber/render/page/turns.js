// Showing the turns and their highlights.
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
const highlights = { now: ({ id }) => (id === currentPlace?.id ? [currentPlace] : []) };

const wordPlaces = ({ id, words, note }) =>
  note ? [] : located(words).map((place) => ({ ...place, id }));
const caretAt = (id, offset) => ({ id, from: offset, to: offset });
const isTyping = () => document.activeElement.matches(".text");

function leaveText() {
  getSelection().removeAllRanges();
  main.focus({ preventScroll: true });
}

function createView({ id, note }) {
  const section = byId(note ?? "turn").content.firstElementChild.cloneNode(true);
  const [label, stamp, text] = [".label", ".stamp", ".text"].map((s) => section.querySelector(s));
  section.turnId = id;
  visibility.observe(section);
  views.set(id, { section, label, stamp, text });
  return views.get(id);
}

function drawTurns() {
  const ids = new Set(turns.map(({ id }) => id));
  for (const [id, { section }] of views) {
    if (ids.has(id)) continue;
    if (section.contains(document.activeElement)) leaveText();
    visibility.unobserve(section);
    section.remove();
    views.delete(id);
    visibleIds.delete(id);
  }
  let next = main.firstElementChild;
  for (const turn of turns) {
    const view = views.get(turn.id) ?? createView(turn);
    if (view.section === next) next = next.nextElementSibling;
    else main.insertBefore(view.section, next);
    if (view.turn === turn) continue;
    view.turn = turn;
    setText(view.text, textOf(turn.words));
    if (turn.note) continue;
    view.section.style.setProperty("--voice", colourOf(turn.speaker));
    view.section.classList.toggle("unlabelled", !turn.speaker);
    setText(view.label, turn.speaker ?? view.label.dataset.unlabelled ?? "");
    setText(view.stamp, clock(turn.start));
  }
  byId("empty").hidden = turns.some(isSpeech);
  if (main.lang !== head.language) main.lang = head.language; // it restyles every turn
}

// The browser may have divided the text into several nodes.
function boundaryAt(element, offset) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (offset <= walker.currentNode.length) return [walker.currentNode, offset];
    offset -= walker.currentNode.length;
  }
  return [element, element.childNodes.length];
}

function rangeOf({ id, from, to }) {
  const { text } = views.get(id);
  const range = new Range();
  range.setStart(...boundaryAt(text, from));
  range.setEnd(...boundaryAt(text, to));
  return range;
}

// Only the turns on screen are marked, which keeps a long transcript fast.
function drawHighlights() {
  if (!CSS.highlights) return; // a colleague's older browser still shows the text
  const shown = [...visibleIds].flatMap((id) => views.get(id)?.turn ?? []);
  for (const [name, placesIn] of Object.entries(highlights)) {
    const ranges = shown.flatMap(placesIn).map((place) => new StaticRange(rangeOf(place)));
    const highlight = new Highlight(...ranges);
    highlight.priority = ["match", "now", "chosen"].indexOf(name);
    CSS.highlights.set(name, highlight);
  }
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
