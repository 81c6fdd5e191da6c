// What Python put in the page, and helpers that every file uses.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { rules } = data;

// Users' text only ever enters the page as textContent or value.
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function addButtons(parent, actions) {
  const row = add(parent, "div", { className: "actions" });
  for (const [textContent, onclick] of Object.entries(actions))
    add(row, "button", { textContent, onclick });
}

// A message above the text, in place of the last of that `name`. Without text, it goes.
function showMessage(name, text, actions = {}) {
  const shown = byId(`message-${name}`);
  if (shown?.firstChild.textContent === text) return;
  shown?.remove();
  if (!text || byId("messages").textContent.includes(text)) return;
  const message = add(byId("messages"), "div", { id: `message-${name}`, className: "message" });
  add(message, "p", { textContent: text });
  addButtons(message, actions);
}

const showRemark = (text, name = "remark") =>
  showMessage(name, text, { Close: () => showMessage(name) });

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

// As `clock` in render/text.py: fractions are cut off, not rounded.
function clock(seconds, duration = head.duration) {
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const whole = Math.floor(seconds + 1e-6);
  const lead = duration > 3600 ? `${pad(whole / 3600)}:${pad((whole / 60) % 60)}` : pad(whole / 60);
  return `${lead}:${pad(whole % 60)}`;
}
