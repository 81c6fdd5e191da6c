// Loading the recording: as it is if the browser can play it, and else decoded by the server.

let isDecoded = false;

function loadRecording(decoded = false) {
  if (!head.hasRecording) return;
  const time = player.currentTime;
  isDecoded = decoded;
  player.src = root + atMeeting(decoded ? "decoded" : "recording");
  player.currentTime = time;
  showMessage("recording", decoded ? "Preparing the sound…" : "");
  if (wantsToPlay) play();
}

function checkRecording() {
  const mismatch = lengthMismatch();
  // Where a browser misjudges the length of the right recording, it also seeks to wrong places.
  const isMisread = mismatch && head.isOfRecording && !player.videoWidth;
  if (!isDecoded && (player.error || isMisread)) return loadRecording(true);
  if (player.error)
    return showRemark(isConnected ? "The recording cannot be read." : "", "recording");
  const other = "The recording has changed since this transcript was made.";
  const isInDoubt = !head.isOfRecording || (mismatch && isDecoded);
  showRemark(isInDoubt ? mismatch || other : "", "recording");
}

function startRecording() {
  player.onerror = player.onloadedmetadata = checkRecording;
  player.onplay = player.onpause = () => player.error || (wantsToPlay = !player.paused);
  reconnectListeners.push(loadRecording);
  if (!head.hasRecording)
    showRemark("The recording is not in this folder, so it cannot be played.", "recording");
  loadRecording();
}
