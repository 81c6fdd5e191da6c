// Starting the page that is a file of its own.

function checkRecording() {
  const problem = player.error
    ? "The recording cannot be played: it is not beside this page, or this browser does not know its format."
    : lengthMismatch();
  showMessage("recording", problem, { "Choose the recording": () => byId("recording").click() });
}

head = data;
startPage();
setTurns(data.turns.map(readTurn));
player.onerror = player.onloadedmetadata = checkRecording;
byId("recording").onchange = ({ target }) => {
  if (target.files[0]) player.src = URL.createObjectURL(target.files[0]);
};
checkRecording();
