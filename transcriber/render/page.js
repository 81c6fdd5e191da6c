"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { rules, turns } = data;
const player = byId("player");
const labels = [...new Set(turns.map((turn) => turn.speaker))];
const names = new Map(labels.map((label) => [label, label]));
const words = []; // in reading order
let unsaved = false;

// Users' text only ever enters the page as textContent.
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function colour(label) {
  if (label === null || label === rules.unknown) return "#8b939d";
  const first = labels.findIndex((other) => names.get(other) === names.get(label));
  return `hsl(${(212 + first * 137.5) % 360} 62% 50%)`;
}

// Playing

function seek(time) {
  player.currentTime = time;
  highlight(time, true);
}

function play(time) {
  seek(time);
  player.play().catch(() => {}); // the page already says so if it cannot be played
}

function lastStarted(items, time) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (items[middle].start <= time + 0.005) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

let current;
function highlight(time, reveal) {
  byId("playhead").style.left = `${Math.min(100, (100 * time) / data.duration)}%`;
  const word = inTimeOrder[lastStarted(inTimeOrder, time)];
  if (word === current && !reveal) return;
  // Follow the speech only while the reader has not scrolled away from it.
  const box = current?.node.getBoundingClientRect();
  if (reveal || (box && box.bottom > 0 && box.top < innerHeight)) {
    word?.node.scrollIntoView({ block: "nearest" });
  }
  current?.node.classList.remove("now");
  word?.node.classList.add("now");
  current = word;
}

function step(items, by) {
  const item = items[Math.max(0, lastStarted(items, player.currentTime) + by)];
  if (item) seek(item.start);
}

// Speakers

function drawTimeline() {
  const canvas = byId("timeline");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  const scale = canvas.width / data.duration;
  const colours = new Map(labels.map((label) => [label, colour(label)]));
  for (const { speaker, start, end } of turns) {
    context.fillStyle = colours.get(speaker);
    context.fillRect(start * scale, 0, Math.max(1, (end - start) * scale), canvas.height);
  }
}

function showSpeakers() {
  labels.forEach((label, index) => document.body.style.setProperty(`--voice${index}`, colour(label)));
  for (const turn of turns) {
    const name = names.get(turn.speaker) ?? "";
    if (turn.label.textContent !== name) turn.label.textContent = name;
  }
  drawTimeline();
}

function paint(node, label) {
  node.style.setProperty("--voice", `var(--voice${labels.indexOf(label)})`);
}

// Search

let matches = [];
let matchIndex = -1;
function search() {
  const query = byId("search").value.trim().replace(/\s+/g, " ").toLowerCase();
  for (const word of matches.flat()) word.node.classList.remove("match");
  matches = [];
  matchIndex = -1;
  for (let at = -1; query && (at = wholeText.indexOf(query, at + 1)) >= 0; ) {
    const [first, last] = [at, at + query.length - 1].map((offset) => lastStarted(offsets, offset));
    if (matches.at(-1)?.[0] !== words[first]) matches.push(words.slice(first, last + 1));
  }
  for (const word of matches.flat()) word.node.classList.add("match");
  byId("found").textContent = query ? `${matches.length} found` : "";
}

function nextMatch(by) {
  if (!matches.length) return;
  matchIndex = (Math.max(matchIndex, by < 0 ? 0 : -1) + by + matches.length) % matches.length;
  byId("found").textContent = `${matchIndex + 1} of ${matches.length}`;
  seek(matches[matchIndex][0].start);
}

// Saving

const escapeMarkdown = (text) => text.replace(new RegExp(rules.markup, "g"), "\\$&");

// A warning about a speaker follows a new name, and is settled by a merge.
function reworded(text) {
  const label = labels.find((label) => text.startsWith(`${label} has only`));
  if (text.endsWith(rules.unknown) && names.get(rules.unknown) !== rules.unknown) return [];
  if (!label) return [text];
  const merged = labels.some((other) => other !== label && names.get(other) === names.get(label));
  return merged ? [] : [names.get(label) + text.slice(label.length)];
}

function toMarkdown() {
  const count = new Set([...names.values()].filter((name) => name !== rules.unknown)).size;
  const header = [
    ...data.facts.map(([key, value]) => [key, key === "Speakers" ? `${count}` : value]),
    ...data.warnings.flatMap(({ text }) => reworded(text)).map((text) => ["Warning", text]),
  ].map(([key, value]) => `- **${key}**: ${escapeMarkdown(value)}`);
  const joined = [];
  for (const turn of turns) {
    const name = names.get(turn.speaker);
    const last = joined.at(-1);
    const close = last && turn.start - last.end < rules.pause && turn.end - last.start <= rules.turn;
    if (close && name && last.name === name && last.speaker !== turn.speaker) {
      const markdown = `${last.markdown} ${turn.markdown}`;
      Object.assign(last, { markdown, end: turn.end, speaker: turn.speaker });
    } else joined.push({ ...turn, name });
  }
  const body = joined.map(
    ({ stamp, name, markdown }) => `${stamp} ${name ? `${escapeMarkdown(name)}: ` : ""}${markdown}`,
  );
  const title = `# Transcript: ${escapeMarkdown(data.title)}`;
  return [title, header.join("\n"), "---", ...(body.length ? body : [rules.noSpeech])].join("\n\n") + "\n";
}

function save() {
  const own = decodeURIComponent(location.pathname.split("/").pop()).replace(/\.html$/, ".md");
  const href = URL.createObjectURL(new Blob([toMarkdown()], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: own }).click();
  unsaved = false;
}

// Building the page

for (const [key, value] of data.facts) {
  add(byId("facts"), "dt", { textContent: key });
  add(byId("facts"), "dd", { textContent: value });
}
for (const { text, start } of data.warnings) {
  const line = add(byId("warnings"), "p");
  if (start === null) line.textContent = text;
  else add(line, "button", { textContent: text, onclick: () => play(start) });
  byId("warnings").hidden = false;
}
for (const label of labels.filter(Boolean)) {
  const field = add(byId("speakers"), "input", { value: label, ariaLabel: `Name of ${label}` });
  paint(field, label);
  field.oninput = () => {
    names.set(label, field.value.trim() || label);
    unsaved = true;
    showSpeakers();
  };
  byId("speakers").hidden = false;
}
if (!turns.length) add(byId("turns"), "p", { textContent: rules.noSpeech.replaceAll("*", "") });
for (const turn of turns) {
  [turn.start, turn.end] = [turn.words[0][1], turn.words.at(-1)[2]];
  const section = add(byId("turns"), "section", { className: "turn" });
  paint(section, turn.speaker);
  add(section, "button", { className: "stamp", textContent: turn.stamp, onclick: () => play(turn.start) });
  turn.label = add(section, "b");
  const paragraph = add(section, "p", { dir: "auto" });
  for (const [text, start] of turn.words) {
    if (text.startsWith(" ")) paragraph.append(" ");
    const node = add(paragraph, "span", { textContent: text.trim(), start });
    words.push({ text: text.toLowerCase(), start, node });
  }
}
const inTimeOrder = words.toSorted((a, b) => a.start - b.start);
const wholeText = words.map((word) => word.text).join("");
let length = 0;
const offsets = words.map((word) => ({ start: (length += word.text.length) - word.text.length }));
showSpeakers();

const showUnplayable = () => (byId("unplayable").hidden = !player.error);
const followPlayer = () => {
  highlight(player.currentTime, false);
  if (!player.paused) requestAnimationFrame(followPlayer);
};
showUnplayable();
player.onerror = showUnplayable;
player.onplay = followPlayer;
player.onseeked = () => highlight(player.currentTime, true);
byId("turns").onclick = ({ target }) => {
  if (target.start !== undefined && getSelection().isCollapsed) play(target.start);
};
byId("timeline").onclick = ({ offsetX, target }) => seek((offsetX / target.clientWidth) * data.duration);
byId("search").oninput = search;
byId("save").onclick = save;
onresize = drawTimeline;
onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};

const shortcuts = {
  Space: () => (player.paused ? play(player.currentTime) : player.pause()),
  ArrowLeft: () => step(inTimeOrder, -1),
  ArrowRight: () => step(inTimeOrder, 1),
  KeyK: () => step(turns, -1),
  KeyJ: () => step(turns, 1),
  Slash: () => byId("search").select(),
};
// Keys go by their place, so that they work under any keyboard layout.
onkeydown = (event) => {
  const { target, code } = event;
  let action;
  if (event.ctrlKey || event.metaKey || event.altKey) action = code === "KeyS" && !event.altKey && save;
  else if (code === "Escape") action = () => target.blur();
  else if (target.id === "search" && event.key === "Enter") action = () => nextMatch(event.shiftKey ? -1 : 1);
  else if (!target.matches(code === "Space" ? "input, audio, button" : "input, audio")) action = shortcuts[code];
  if (action) {
    event.preventDefault();
    action();
  }
};
