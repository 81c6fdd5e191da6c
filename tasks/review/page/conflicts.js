// Passages that were changed both here and elsewhere. Typing can go on while they wait.

let conflicts = [];
let choices = {}; // by a conflict's key

function showConflicts(found) {
  conflicts = found;
  if (!conflicts.length) choices = {};
  byId("conflicts").hidden = !conflicts.length;
  drawPart("conflict-list", conflicts, (list) => {
    for (const { key, start, mine, theirs } of conflicts) {
      const choose = (choice) => () => {
        choices[key] = choice;
        save();
      };
      const item = add(list, "div", { className: "conflict" });
      for (const [title, pieces] of [
        ["Here", mine],
        ["In the file", theirs],
      ]) {
        const side = add(item, "div");
        add(side, "h3", { textContent: `${title}, at ${clock(start)}` });
        const text = add(side, "p", { dir: "auto" });
        if (pieces.length) addPieces(text, pieces);
        else add(text, "i", { textContent: "Deleted" });
      }
      const both = mine.length && theirs.length ? { "Keep both": choose("both") } : {};
      addButtons(item, {
        "Keep mine": choose("mine"),
        "Keep the file’s": choose("theirs"),
        ...both,
      });
    }
  });
}
