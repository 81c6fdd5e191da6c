// Markdown text <-> a `file`: { head, paragraphs, newline }. Every character is kept.
// `head` is the lines before the first turn. A paragraph is { stamp, label, body, notes } as
// written, and the { start, end, name, text } that they mean. `notes` runs up to the next turn.

const MARKUP = new RegExp(rules.markup, "gu");
const TIME = String.raw`(?:\d+:)?\d+:\d\d(?:[.,]\d+)?`;
// Editors rewrite the bullets and the emphasis, so any are accepted.
const STAMP = new RegExp(String.raw`^[*_]*\\?\[(${TIME})(?: *[-–—] *(${TIME}))?\\?\][*_]*[ \t]*`);
const LABEL = /^[*_]*(.+?)[*_]*(?<!\\):[*_]*(?:[ \t]+|$)/;
// A fenced block or a comment counts as one line, so that a turn inside it is none.
const LINE = /((?:```.*?\n```|<!--.*?-->)?[^\n]*)\n/gs;
const MOST_LABEL_WORDS = 5;
const NOT_CONTINUATION = /^\s*(?:$|[>#|]|[-*+] |---|<!--|```)/;
const ENTRY = /^[-*+] +[*_]{2}(.+?)(?:[*_]{2}:|:[*_]{2}) +(.*?)( <!-- kind: \w+ -->)? *$/;

const oneLine = (text) =>
  text
    .replace(/[\s\x00-\x1f\x7f-\x9f]+/g, " ")
    .trim()
    .normalize();
const escapeMarkdown = (text) => text.replace(MARKUP, "\\$&");
const unescapeMarkdown = (text) => text.replace(/\\([!-/:-@[-`{-~])/g, "$1");
const toSeconds = (time) =>
  time
    .replace(",", ".")
    .split(":")
    .reduce((sum, part) => sum * 60 + Number(part), 0);
const labelFor = (name) => (name === null ? "" : `${escapeMarkdown(name)}: `);
const entryLine = (key, value) => `- **${key}**: ${escapeMarkdown(value)}`;

// Words with the user's own markup, such as ~~struck~~: as they would be escaped, and as written.
function ownMarkup({ body }) {
  const marked = body
    .split(/\s+/)
    .filter((word) => /[*_~`<&(]/.test(word) && /[\p{L}\p{N}]/u.test(word));
  return marked.map((word) => [escapeMarkdown(unescapeMarkdown(word)), word]);
}

function writeText(text, markup) {
  const written = new Map(markup);
  return escapeMarkdown(oneLine(text)).replace(/\S+/g, (word) => written.get(word) ?? word);
}

// The key and value of a header line, and the comment with a warning's kind; or nothing.
function readEntry(line) {
  const [, key, value, kind = ""] = ENTRY.exec(line) ?? [];
  return key ? [key, unescapeMarkdown(value), kind] : [];
}

// After a range of time no label is `expected`, so only a known name counts as one.
function readLabel(line, names, expected) {
  const known = names.find((name) => line.startsWith(labelFor(name)));
  if (known) return [labelFor(known), known];
  const [label, typed] = LABEL.exec(line) ?? [];
  const name = unescapeMarkdown(typed ?? "").trim();
  const likely = expected && name && name.split(/\s+/).length <= MOST_LABEL_WORDS;
  return likely || names.includes(name) ? [label, name] : ["", null];
}

function readParagraph([first, ...rest], names) {
  const [stamp, start, end] = STAMP.exec(first);
  const line = first.slice(stamp.length);
  const [label, name] = readLabel(line, names, !end);
  const found = rest.findIndex((next) => NOT_CONTINUATION.test(next));
  const wrapped = found < 0 ? rest.length : found;
  const body = [line.slice(label.length), ...rest.slice(0, wrapped)].join("\n");
  return {
    stamp,
    label,
    body,
    notes: rest.slice(wrapped),
    start: toSeconds(start),
    end: end ? toSeconds(end) : null,
    name,
    text: unescapeMarkdown(body)
      .replace(/ *\n */g, " ")
      .trim(),
  };
}

// `names` are the known speakers, whose names may hold a colon.
function readMarkdown(text, names) {
  const blocks = [[]];
  for (const [, line] of `${text}\n`.replaceAll("\r\n", "\n").matchAll(LINE)) {
    if (STAMP.test(line)) blocks.push([]);
    blocks.at(-1).push(line);
  }
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const paragraphs = blocks.slice(1).map((lines) => readParagraph(lines, longestFirst));
  return { head: blocks[0], paragraphs, newline: text.includes("\r\n") ? "\r\n" : "\n" };
}

const hasText = (lines) => lines.some((line) => line.trim());
const withoutLeadingBlank = (lines) => lines.slice(lines[0] === "" ? 1 : 0);

// A paragraph that is `deleted` leaves only its notes. One that is `added` needs a blank line.
function writeMarkdown({ head, paragraphs, newline }) {
  const spoken = paragraphs.some((paragraph) => !paragraph.deleted);
  const at = head.indexOf(rules.noSpeech);
  const lines =
    spoken && at >= 0
      ? [...head.slice(0, at), ...withoutLeadingBlank(head.slice(at + 1))]
      : [...head];
  const addBlock = (...block) => lines.push(...(lines.at(-1) ? [""] : []), ...block);
  if (!spoken && at < 0) addBlock(rules.noSpeech, "");
  for (const { stamp, label, body, notes, added, deleted } of paragraphs) {
    if (deleted) {
      if (hasText(notes)) addBlock(...withoutLeadingBlank(notes));
    } else if (added) addBlock(stamp + label + body, ...notes);
    else lines.push(stamp + label + body, ...notes);
  }
  return lines.join("\n").replaceAll("\n", newline);
}

// The program adds a comment with checksums to the file, which is no edit.
function sameContent(...texts) {
  const [first, second] = texts.map((text) => text?.replace(/^<!--.*-->\n\n/m, ""));
  return first === second;
}
