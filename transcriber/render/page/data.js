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

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// As `clock` in render/text.py: fractions are cut off, not rounded.
function clock(seconds, decimals = 0) {
  const pad = (number, width = 2) => String(Math.floor(number)).padStart(width, "0");
  const ticks = Math.floor(seconds * 10 ** decimals + 1e-6);
  const whole = Math.floor(ticks / 10 ** decimals);
  const lead = data.hours ? `${pad(whole / 3600)}:${pad((whole / 60) % 60)}` : pad(whole / 60);
  return `${lead}:${pad(whole % 60)}${decimals ? `.${pad(ticks % 10 ** decimals, decimals)}` : ""}`;
}
