// The speakers, warnings and facts beside the text.

const drawnParts = new Map();
const sidebarActions = { speaker: null, warning: () => ({}) }; // the review adds its own

// Calls `draw` on an emptied element, unless the element already shows this `content`.
function drawPart(id, content, draw) {
  const key = JSON.stringify(content);
  if (drawnParts.get(id) === key) return;
  drawnParts.set(id, key);
  byId(id).replaceChildren();
  draw(byId(id));
}

function addSpeaker(parent, tag, name) {
  const row = add(parent, tag, { className: "speaker" });
  row.style.setProperty("--voice", colourOf(name));
  add(row, "kbd", { textContent: numbers.get(name) });
  add(row, "span", { textContent: name, dir: "auto" });
  return row;
}

function drawSpeakers() {
  const present = namesIn(turns);
  const speakers = numberedSpeakers().map(([name, number]) => [name, number, present.has(name)]);
  byId("speakers").hidden = !speakers.length;
  drawPart("names", speakers, (list) => {
    for (const [name, , speaks] of speakers) {
      const row = addSpeaker(list, sidebarActions.speaker ? "button" : "div", name);
      row.onclick = () => sidebarActions.speaker?.(name);
      row.disabled = !speaks;
    }
  });
}

function drawHead() {
  const { facts, warnings } = head;
  drawPart("facts", facts, (list) => {
    for (const [key, value] of facts) {
      add(list, "dt", { textContent: key });
      add(list, "dd", { textContent: value });
    }
  });
  drawPart("warning-list", warnings, (list) => {
    for (const warning of warnings) {
      const item = add(list, "li");
      add(item, "p", { textContent: warning.text });
      const listen = warning.span ? { Listen: () => playFrom(warning.span[0]) } : {};
      addButtons(item, { ...listen, ...sidebarActions.warning(warning) });
    }
  });
  byId("warnings").hidden = !warnings.length;
  byId("about").hidden = !facts.length;
  setText(byId("warning-count"), warnings.length ? `${warnings.length}` : "");
}
