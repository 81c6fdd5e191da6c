// Playback, the current word and the timeline.

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3];
const player = byId("player");
let currentPlace = null; // the word being played, or the last one moved to
let following = true; // whether playback scrolls the text
let excerptEnd = null; // while an excerpt around the current word plays, that word stays current
let frame = 0;
let wantsToPlay = false; // outlasts a source that fails to load

// Where turns overlap, the word that started last.
function placeAt(time) {
  let best = null;
  const started = ({ start }) => start <= time + 0.005;
  for (const turn of turns) {
    const index = started(turn) ? turn.words.findLastIndex(started) : -1;
    if (index >= 0 && !(best?.start > turn.words[index].start))
      best = { turn, index, start: turn.words[index].start };
  }
  return best && wordPlaces(best.turn)[best.index];
}

// A note has the time of the speech that follows it.
function timeAt({ id, from }) {
  const { words, start, note } = turnById(id);
  if (note) return turns.slice(indexOfTurn(id)).find(isSpeech)?.start ?? head.duration;
  return words[wordIndexAt(words, from)]?.start ?? start;
}

function setFollowing(on) {
  following = on;
  byId("follow").hidden = on || player.paused;
}

function follow() {
  setFollowing(true);
  if (currentPlace) reveal(currentPlace);
}

function setCurrent(place) {
  currentPlace = place;
  drawHighlights();
}

function drawTime() {
  const time = player.currentTime;
  byId("playhead").style.left = `${Math.min(100, (100 * time) / head.duration)}%`;
  setText(byId("time"), `${clock(time)} / ${clock(head.duration)}`);
}

function seek(time, place = placeAt(time)) {
  player.currentTime = clamp(time, 0, head.duration);
  excerptEnd = null;
  setCurrent(place);
  drawTime();
}

function showTime(time, place = placeAt(time)) {
  seek(time, place);
  follow();
}

const showPlace = (place) => showTime(timeAt(place), place);

function play() {
  wantsToPlay = true; // a source that has just failed sends no play event
  player.play().catch(() => {}); // the page says so if it cannot be played
}

function playFrom(time) {
  showTime(time);
  play();
}

function togglePlay() {
  if (!player.paused) return player.pause();
  excerptEnd = null;
  follow();
  play();
}

function followPlayback() {
  cancelAnimationFrame(frame);
  if (player.paused) return;
  frame = requestAnimationFrame(followPlayback);
  drawTime();
  if (excerptEnd !== null) return player.currentTime >= excerptEnd && endExcerpt();
  const place = placeAt(player.currentTime);
  if (place?.word === currentPlace?.word) return;
  setCurrent(place);
  if (place && following) reveal(place);
}

function endExcerpt() {
  player.pause();
  if (currentPlace) seek(timeAt(currentPlace), currentPlace);
}

function changeSpeed(by) {
  const speed = SPEEDS[clamp(SPEEDS.indexOf(player.playbackRate) + by, 0, SPEEDS.length - 1)];
  player.playbackRate = player.defaultPlaybackRate = speed;
  setText(byId("speed"), `${speed}×`);
}

// Typing changes none, so the timeline need not be drawn at each key.
function hasSameSpans(before) {
  const isSame = (old, { speaker, start, end }) =>
    old.speaker === speaker && old.start === start && old.end === end;
  return before.length === turns.length && before.every((old, i) => isSame(old, turns[i]));
}

function drawTimeline() {
  const canvas = byId("timeline");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  const scale = canvas.width / head.duration;
  for (const [speaker, own] of Map.groupBy(turns.filter(isSpeech), (turn) => turn.speaker)) {
    context.fillStyle = colourOf(speaker);
    for (const { start, end } of own) {
      context.fillRect(start * scale, 0, Math.max(1, (end - start) * scale), canvas.height);
    }
  }
}

function drawPlayer() {
  byId("play").ariaLabel = player.paused ? "Play" : "Pause";
  player.hidden = !player.videoWidth;
  setFollowing(following);
}

// A sentence for the user if the recording is not as long as its transcript says, or else "".
function lengthMismatch() {
  const { duration } = player;
  const tolerance = Math.max(2, head.duration / 500); // browsers estimate some lengths
  if (!Number.isFinite(duration) || Math.abs(duration - head.duration) <= tolerance) return "";
  const [own, stated] = [duration, head.duration].map((time) => clock(time, time));
  return `This recording lasts ${own}, but the transcript is of one that lasts ${stated}.`;
}

function startPlayer() {
  for (const type of ["play", "pause", "loadedmetadata", "emptied"])
    player.addEventListener(type, drawPlayer);
  player.addEventListener("play", followPlayback);
  player.ontimeupdate = followPlayback; // a hidden tab gets no animation frames
  player.onclick = togglePlay;
  byId("timeline").onclick = ({ offsetX, target }) =>
    showTime((offsetX / target.clientWidth) * head.duration);
  new ResizeObserver(drawTimeline).observe(byId("timeline"));
  new ResizeObserver(() => following && follow()).observe(main);
  // Any scrolling or editing by the reader ends the following, until they ask for it again.
  for (const type of ["wheel", "touchmove", "pointerdown", "input"]) {
    main.addEventListener(type, () => setFollowing(false), { passive: true });
  }
  main.addEventListener("keydown", ({ key }) => {
    if (/^(Page|ArrowUp|ArrowDown|Home|End|Tab)/.test(key)) setFollowing(false);
  });
  drawPlayer();
}
