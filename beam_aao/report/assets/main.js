// Routing and the controls.

const RENDERERS = { overview: renderOverview, stories: renderStories, matrix: renderMatrix, method: () => {} };

function renderView() {
  const threshold = data.thresholds[state.level].toFixed(2);
  getElement("min-score-value").textContent = threshold;
  getElement("min-score").setAttribute("aria-valuetext", threshold);
  (RENDERERS[state.view] ?? renderQuestion)(state.view);
}

function setSearch(text) {
  getElement("search").value = text;
  state.searchWords = text.toLowerCase().split(/\s+/).filter(Boolean);
}

function showView() {
  const [name, storyIndex] = location.hash.slice(1).split("/");
  state.view = getElement(`view-${name}`) ? name : "overview";
  if (storyIndex) {
    state.storyIndex = Number(storyIndex);
    if (!getMatchingStories().includes(state.storyIndex)) setSearch("");
  }
  getElement("evidence").close();
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== `view-${state.view}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${state.view}` ? "page" : null;
  const currentLink = document.querySelector("nav [aria-current]");
  currentLink.parentElement.scrollLeft = currentLink.offsetLeft - 100;
  renderView();
  scrollTo(0, 0);
}

const focusTitle = () => getElement(`title-${state.view}`).focus({ preventScroll: true });

function selectStory(offset) {
  const select = getElement("story-select");
  state.storyIndex = Number(select.options[select.selectedIndex + offset].value);
  history.replaceState(null, "", `#stories/${state.storyIndex}`);
  renderView();
}

document.head.append(createElement("script", {}, await decompressElement("chart-library")));
getElement("search").addEventListener("input", ({ target }) => {
  setSearch(target.value);
  renderView();
});
getElement("min-score").addEventListener("input", ({ target }) => {
  state.level = target.valueAsNumber;
  renderView();
});
getElement("view-matrix").addEventListener("change", renderView);
getElement("story-select").addEventListener("change", () => selectStory(0));
getElement("previous-story").addEventListener("click", () => selectStory(-1));
getElement("next-story").addEventListener("click", () => selectStory(1));
getElement("close-evidence").addEventListener("click", () => getElement("evidence").close());
getElement("skip-link").addEventListener("click", focusTitle);
addEventListener("hashchange", () => {
  showView();
  focusTitle();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === getElement("search")) return;
  event.preventDefault();
  getElement("search").focus();
});
showView();
getElement("loading").remove();
