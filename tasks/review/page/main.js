// Which screen to show. A document shows at most one meeting, so going back loads it anew.

addEventListener("popstate", () => {
  history.replaceState(history.state, "", root + location.search);
  location.reload();
});

const asked = new URLSearchParams(location.search).get("meeting");
if (asked) showMeeting(encodeURIComponent(asked));
else showLibrary();
