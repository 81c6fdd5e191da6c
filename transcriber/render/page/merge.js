// Combining two files that were both edited from one `base`, without losing either's text.

// Paragraphs by their time and text, which a new label does not change.
function keyed({ paragraphs }) {
  const map = new Map();
  for (const paragraph of paragraphs) {
    let key = `${paragraph.start} ${paragraph.text}`;
    while (map.has(key)) key += "\n";
    map.set(key, paragraph);
  }
  return map;
}

// Old name -> new name, for the speakers of `base` that `edited` no longer has.
function renames(base, edited) {
  const present = new Set([...edited.values()].map(({ name }) => name));
  const kept = [...base].filter(([key, { name }]) => name && !present.has(name) && edited.has(key));
  return new Map(kept.map(([key, { name }]) => [name, edited.get(key).name]));
}

function renamed(paragraph, names) {
  const name = names.get(paragraph.name);
  return name ? { ...paragraph, name, label: labelFor(name) } : paragraph;
}

function mergeHeads(base, mine, theirs) {
  // The count of speakers is worked out again on writing.
  const lacks = (lines, line) => !lines.includes(line) && readEntry(line)[0] !== "Speakers";
  const kept = theirs.filter((line) => lacks(base, line) || !lacks(mine, line));
  const added = mine.filter((line) => lacks(base, line) && lacks(theirs, line));
  return kept.toSpliced(kept.findLastIndex((line) => ENTRY.test(line)) + 1, 0, ...added);
}

// `conflicts` are the times of turns that both changed. Both versions of their text are kept.
function mergeFiles(baseFile, myFile, theirFile) {
  const [base, mine, theirs] = [baseFile, myFile, theirFile].map(keyed);
  const [myNames, theirNames] = [renames(base, mine), renames(base, theirs)];
  const merged = [];
  const conflicts = [];
  for (const [key, their] of theirs) {
    const [old, my] = [base.get(key), mine.get(key)];
    if (!my)
      merged.push(old ? { ...their, key, deleted: true } : { ...renamed(their, myNames), key });
    else if (my.name === their.name || my.name === old?.name) merged.push({ ...their, key });
    else {
      merged.push({ ...my, key, notes: their.notes });
      if (their.name !== old?.name) conflicts.push(their.start);
    }
  }
  let at = 0;
  for (const [key, my] of mine) {
    if (theirs.has(key)) at = merged.findIndex((paragraph) => paragraph.key === key) + 1;
    else if (!base.has(key)) {
      while (merged[at]?.start < my.start) at++;
      merged.splice(at++, 0, { ...renamed(my, theirNames), notes: [""], added: true });
    }
  }
  for (const [key, { start }] of base) {
    if (!mine.has(key) && !theirs.has(key)) {
      const versions = merged.filter((other) => !other.deleted && other.start === start);
      if (versions.length > 1) conflicts.push(start);
    }
  }
  const head = mergeHeads(baseFile.head, myFile.head, theirFile.head);
  // Reading it again hands the notes of deleted paragraphs to those before them.
  const text = writeMarkdown({ ...theirFile, head, paragraphs: merged });
  const names = [...new Set(merged.flatMap(({ name }) => name ?? []))];
  return { file: { ...readMarkdown(text, names), merged: true }, conflicts };
}

// Of several earlier versions, the one from which `file` was most likely edited.
function closest(versions, file) {
  const signatures = (one) =>
    new Set(one.paragraphs.map(({ start, name, text }) => `${start} ${name} ${text}`));
  const own = signatures(file);
  const distance = (version) => signatures(version).symmetricDifference(own).size;
  return versions.reduce((best, version) => (distance(version) < distance(best) ? version : best));
}
