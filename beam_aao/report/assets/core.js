// The page's data and state, element construction, and the evidence dialog.
// Text from a run reaches the page only as text nodes and attribute values, never as markup.

const getElement = (id) => document.getElementById(id);

async function decompressElement(id) {
  const bytes = Uint8Array.from(atob(getElement(id).textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const data = JSON.parse(await decompressElement("report-data"));
const state = { view: "overview", level: data.default_level, searchWords: [], storyIndex: 0 };
const searchTerms = new Map(data.search_terms);
const storyIndices = new Map(data.stories.map((story, index) => [story.post_id, index]));

/** Create an element from "tag.class.class". A function among `attributes` listens to the event of that name. */
function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isSvg = ["svg", "path", "marker"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const formatCount = (count) => count.toLocaleString("en-US");
const formatLabel = (label) => label?.replaceAll("_", " ");
const formatTitle = (label) => label[0].toUpperCase() + formatLabel(label).slice(1).toLowerCase();
const formatPercent = (share) => `${Math.round(100 * share)}%`;
const formatQuantity = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const joinPresent = (values) => values.filter(Boolean).join(" · ");
const createEmptyNote = (text) => createElement("p.empty", {}, text);

/** Return the rows of a query at the current minimum score, and the number that the query has in all. */
function getAnswer(name) {
  return data.answers[name][state.level] ?? data.answers[name][0];
}

function matchesSearch(text) {
  const lowerText = text.toLowerCase();
  return state.searchWords.every((word) => lowerText.includes(word));
}

function getMatchingRows(name) {
  return getAnswer(name).rows.filter((row) => {
    const texts = Object.values(row).flat().filter((value) => typeof value === "string");
    return matchesSearch(texts.flatMap((text) => [text, formatLabel(text), searchTerms.get(text) ?? ""]).join(" "));
  });
}

/** Return the names with the largest sums of `getWeight` over `rows`, largest first. */
function rankNames(rows, getName, getWeight, limit) {
  const sums = new Map();
  for (const row of rows) sums.set(getName(row), (sums.get(getName(row)) ?? 0) + getWeight(row));
  return [...sums.keys()].sort((first, second) => sums.get(second) - sums.get(first)).slice(0, limit);
}

function openDialog(title, notes, items) {
  getElement("evidence-title").textContent = title;
  getElement("evidence-body").replaceChildren(...notes.map((note) => createElement("p.note", {}, note)), ...items);
  getElement("evidence").showModal();
  getElement("evidence-body").scrollTop = 0;
}

function createExcerpt(excerpt) {
  const parts = excerpt.parts.map(([text, type]) => (type ? createElement(`mark.${type}`, {}, text) : text));
  const storyIndex = storyIndices.get(excerpt.post_id);
  const details = [excerpt.score != null && `score ${excerpt.score.toFixed(2)}`, excerpt.community, excerpt.date];
  return createElement("article.excerpt", {},
    createElement("blockquote", {}, parts),
    createElement("footer", {},
      excerpt.claim && createElement("span.chip", {}, formatLabel(excerpt.claim)),
      createElement("span", {}, joinPresent([...details, excerpt.post_id])),
      storyIndex != null && createElement("a", { href: `#stories/${storyIndex}` }, "Open story")));
}

function openEvidence(title, row, details) {
  const total = formatQuantity(row.evidence_count, "passage");
  const summary = row.evidence.length < row.evidence_count
    ? `A random sample of ${row.evidence.length} of ${total}; the counts are exact.`
    : `${total}.`;
  const excerpts = row.evidence.map((index) => data.excerpts[index]).sort((a, b) => b.score - a.score);
  openDialog(title, [details, summary].filter(Boolean), excerpts.map(createExcerpt));
}
