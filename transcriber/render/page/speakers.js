// Each speaker's number and colour. They stay with the person through edits and renames.

const numbers = new Map(); // by name; also of those who have no turn just now
let rememberedNumber = () => undefined;

const isPerson = (name) => Boolean(name) && name !== rules.unknown;
const namesIn = (some) => new Set(some.map((turn) => turn.speaker).filter(isPerson));
const numberedSpeakers = () => [...numbers].sort((a, b) => a[1] - b[1]);
const speakerWith = (number) => [...numbers].find(([, own]) => own === number)?.[0];

function colourOf(name) {
  const hue = (250 + (numbers.get(name) - 1) * 137.5) % 360;
  return numbers.has(name) ? `oklch(0.57 0.13 ${hue})` : "#7d858f";
}

function numberSpeakers(before) {
  const present = namesIn(turns);
  const added = () => [...present].filter((name) => !numbers.has(name));
  const offer = (name, number) => number > 0 && !speakerWith(number) && numbers.set(name, number);
  for (const name of added()) {
    const ids = new Set(turns.filter((turn) => turn.speaker === name).map(({ id }) => id));
    const earlier = before.find(({ id }) => ids.has(id))?.speaker;
    if (!numbers.has(earlier) || present.has(earlier)) continue;
    numbers.set(name, numbers.get(earlier)); // it is a rename
    numbers.delete(earlier);
  }
  for (const name of added()) offer(name, rememberedNumber(name));
  for (const name of added()) offer(name, Number(/^Speaker (\d+)$/.exec(name)?.[1]));
  for (const name of added()) for (let number = 1; !offer(name, number); number++);
}
