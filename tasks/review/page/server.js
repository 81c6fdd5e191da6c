// Talking to the server, and the little that is kept in the browser.

const POLL_MILLISECONDS = 500;
const SLOW_MILLISECONDS = 4000; // as when it is suspended in its terminal
const STOPPED =
  "The server has stopped. Start it again and open the address that it prints. What you type here is kept, and saved then.";
const reconnectListeners = [];
let root = location.pathname; // it holds the token
let isConnected = true;

class Refusal extends Error {}

function setConnected(now) {
  const was = isConnected;
  isConnected = now;
  showMessage("server", now ? "" : STOPPED);
  if (now && !was) for (const listener of reconnectListeners) listener();
}

// Throws a Refusal: with the server's reason, or with none if it has stopped.
async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const waiting = setTimeout(
    showMessage,
    SLOW_MILLISECONDS,
    "slow",
    "The server is not answering.",
  );
  const response = await fetch(root + path, options).catch(() => null);
  const content = await response?.blob().catch(() => null);
  clearTimeout(waiting);
  showMessage("slow");
  setConnected(Boolean(content) && response.status !== 403);
  if (!isConnected) throw new Refusal("");
  if (!response.ok) throw new Refusal(await content.text());
  return content;
}

const ask = async (path, body) => JSON.parse(await (await request(path, body)).text());

// Runs `work`, and shows why it was refused under this `name`, until it next succeeds.
async function attempt(name, work) {
  try {
    await work();
    showMessage(name);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) reportError(error);
    showMessage(name, error.message);
    return false;
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A server that was started again has a new token. Its first tab gives it to the older ones.
const tabs = new BroadcastChannel("review");
tabs.postMessage(root);
tabs.onmessage = ({ data: current }) => {
  if (current === root) return;
  [root, isConnected] = [current, false];
  history.replaceState(history.state, "", root + location.search);
};

// A browser may have its storage full or switched off.
function unlessDenied(work, otherwise) {
  try {
    return work();
  } catch {
    return otherwise;
  }
}

const stash = {
  keys: (prefix) =>
    unlessDenied(() => Object.keys(localStorage), []).filter((key) => key.startsWith(prefix)),
  get: (key) => unlessDenied(() => JSON.parse(localStorage.getItem(key)), null),
  set: (key, value) => unlessDenied(() => localStorage.setItem(key, JSON.stringify(value))),
  remove: (key) => unlessDenied(() => localStorage.removeItem(key)),
};
const unsavedPrefix = (id) => `unsaved ${id} `;

function drawJob(parent, { stage, fraction }) {
  add(parent, "progress", fraction || stage === "waiting" ? { value: fraction } : {});
  const percent = fraction ? ` ${Math.floor(100 * fraction)}%` : "";
  add(parent, "span", { textContent: stage[0].toUpperCase() + stage.slice(1) + percent });
}

// Pieces are [text, whether it is marked].
function addPieces(parent, pieces) {
  for (const [textContent, marked] of pieces)
    add(parent, marked ? "mark" : "span", { textContent });
}
