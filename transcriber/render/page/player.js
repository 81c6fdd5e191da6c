// Playback, the current word and the timeline.

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3];
const player = byId("player");
let currentPlace = null; // the word being played, or the last one moved to
let following = true; // whether playback scrolls the text
let stopAt = Infinity;
let frame = 0;

// Where turns overlap, the word that started last.
function placeAt(time) {
  let best = null;
  const started = ({ start }) => start <= time + 0.005;
  for (const turn of transcript.turns) {
    const index = started(turn) ? turn.words.findLastIndex(started) : -1;
    if (index >= 0 && !(best?.start > turn.words[index].start))
      best = { turn, index, start: turn.words[index].start };
  }
  return best && wordPlaces(best.turn)[best.index];
}

function timeAt({ id, from }) {
  const { words, start } = turnById(id);
  return words[wordIndexAt(words, from)]?.start ?? start;
}

function setFollowing(on) {
  following = on;
  byId("follow").hidden = on || player.paused || isTyping();
}

function setCurrent(place) {
  currentPlace = place;
  drawHighlights();
}

function drawTime() {
  const time = player.currentTime;
  byId("playhead").style.left = `${Math.min(100, (100 * time) / data.duration)}%`;
  setText(byId("time"), `${clock(time)} / ${clock(data.duration)}`);
}

function seek(time, place = placeAt(time)) {
  player.currentTime = clamp(time, 0, data.duration);
  stopAt = Infinity;
  setCurrent(place);
  drawTime();
}

function showTime(time, place = placeAt(time)) {
  seek(time, place);
  setFollowing(true);
  if (place) reveal(place);
}

const showPlace = (place) => showTime(timeAt(place), place);

function play(until = Infinity) {
  stopAt = until;
  player.play().catch(() => {}); // the page already says so if it cannot be played
}

function togglePlay() {
  if (!player.paused) return player.pause();
  const place = selectedPlace();
  if (place) seek(timeAt(place));
  setFollowing(true);
  play();
}

function followPlayback() {
  cancelAnimationFrame(frame);
  if (player.paused) return;
  frame = requestAnimationFrame(followPlayback);
  if (player.currentTime >= stopAt) player.pause();
  drawTime();
  const place = placeAt(player.currentTime);
  if (place?.word === currentPlace?.word) return;
  setCurrent(place);
  if (place && following) reveal(place);
}

function changeSpeed(by) {
  const speed = SPEEDS[clamp(SPEEDS.indexOf(player.playbackRate) + by, 0, SPEEDS.length - 1)];
  player.playbackRate = player.defaultPlaybackRate = speed;
  setText(byId("speed"), `${speed}×`);
}

function drawTimeline() {
  const canvas = byId("timeline");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  const scale = canvas.width / data.duration;
  for (const [speaker, turns] of Map.groupBy(transcript.turns, (turn) => turn.speaker)) {
    context.fillStyle = colourOf(speaker);
    for (const { start, end } of turns) {
      context.fillRect(start * scale, 0, Math.max(1, (end - start) * scale), canvas.height);
    }
  }
}

function drawPlayer() {
  byId("play").ariaLabel = player.paused ? "Play" : "Pause";
  byId("unplayable").hidden = !player.error;
  player.hidden = !player.videoWidth;
  setFollowing(following);
}

function startPlayer() {
  for (const type of ["play", "pause", "error", "loadedmetadata", "emptied"])
    player.addEventListener(type, drawPlayer);
  player.onplay = followPlayback;
  player.ontimeupdate = followPlayback; // a hidden tab gets no animation frames
  player.onclick = togglePlay;
  byId("timeline").onclick = ({ offsetX, target }) =>
    showTime((offsetX / target.clientWidth) * data.duration);
  byId("recording").onchange = ({ target }) => {
    if (target.files[0]) player.src = URL.createObjectURL(target.files[0]);
  };
  new ResizeObserver(drawTimeline).observe(byId("timeline"));
  // Any scrolling or editing by the reader ends the following, until they ask for it again.
  for (const type of ["wheel", "touchmove", "pointerdown", "input"]) {
    main.addEventListener(type, () => setFollowing(false), { passive: true });
  }
  main.addEventListener("keydown", ({ key }) => {
    if (/^(Page|ArrowUp|ArrowDown|Home|End|Tab)/.test(key)) setFollowing(false);
  });
  drawPlayer();
  drawTime();
}
