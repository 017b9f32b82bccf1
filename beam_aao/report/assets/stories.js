// The story view: a post with highlighted spans, beside its graph.

const NODE_TITLES = { AGENT: "Agent", ACTION: "Action", OUTCOME: "Outcome", QUANTIFIER: "Value", TEMPORAL: "Time" };
const isEvent = (node) => node.node_type === "ACTION" || node.node_type === "OUTCOME";
const isCausal = (edgeType) => edgeType === "RESULTS_IN" || edgeType === "TRIGGERS";
const getStoryText = (story) => story.sentences.map(({ parts }) => parts.map(([text]) => text).join("")).join(" ");
const graphObserver = new ResizeObserver((entries) => entries.forEach(({ target }) => target.drawEdges()));

function getMatchingStories() {
  return [...data.stories.keys()].filter((index) => {
    const story = data.stories[index];
    const concepts = story.nodes.map((node) => node.concept_name ?? "");
    return !state.searchWords.length || matchesSearch([getStoryText(story), story.post_id, story.community, ...concepts].join(" "));
  });
}

/** Return attributes with which an element highlights node `index`, in the text and the graph, on hover or focus. */
function getHighlightAttributes(index) {
  const highlight = (isActive) => () => {
    for (const element of document.querySelectorAll(`#story [data-nodes~="${index}"]`)) element.classList.toggle("active", isActive);
    const edges = document.querySelector(".graph > svg");
    edges?.classList.toggle("has-selection", Boolean(edges.querySelector(".active")));
  };
  return { "data-nodes": index, mouseenter: highlight(true), mouseleave: highlight(false), focus: highlight(true), blur: highlight(false) };
}

function createSentence(sentence, nodes) {
  const parts = sentence.parts.map(([text, index]) =>
    (index == null ? text : createElement(`mark.${nodes[index].node_type}`, getHighlightAttributes(index), text)));
  const labels = [sentence.emotion, sentence.stance, sentence.tone].filter((label) => label !== "neutral");
  const stage = sentence.is_quoted ? "quoted" : sentence.stage !== "none" && formatLabel(sentence.stage);
  return createElement(sentence.is_quoted ? "div.sentence.quoted" : "div.sentence", {},
    createElement("small", {}, stage && createElement("b", {}, stage), stage && " · ", joinPresent(labels)),
    createElement("p", {}, parts));
}

function createNode(story, index, edges) {
  const node = story.nodes[index];
  const isAffirmed = !isEvent(node) || node.assertion === "affirmed";
  const reason = node.change_reason !== "unstated" && node.change_reason;
  const details = isEvent(node) && formatLabel(joinPresent([!isAffirmed && node.assertion, node.action_type, reason, node.valence]));
  const links = edges.filter(([source]) => source === index).map(([, target, type, score]) =>
    `${formatTitle(type)}: ${story.nodes[target].text}${score == null ? "" : ` (${score.toFixed(2)})`}`);
  const attributes = {
    ...getHighlightAttributes(index),
    title: [NODE_TITLES[node.node_type], ...links].join("\n"),
    click: () => document.querySelector(`#story mark[data-nodes="${index}"]`)?.scrollIntoView({ block: "nearest" }),
  };
  return createElement(`button.node.${node.node_type}.${isAffirmed ? "" : "unaffirmed"}`, attributes,
    node.text ?? "(writer)", details && createElement("small", {}, details));
}

/** Return a curve between the facing sides of two elements. `shift` moves both ends down, to part parallel edges. */
function computeEdgePath(graph, source, target, shift) {
  const [origin, from, to] = [graph, source, target].map((element) => element.getBoundingClientRect());
  if (from.left < to.right && to.left < from.right) {
    const x = Math.max(from.left, to.left) + 10 - origin.left;
    return `M${x} ${Math.min(from.bottom, to.bottom) - origin.top}V${Math.max(from.top, to.top) - origin.top}`;
  }
  const [x1, x2] = (from.left < to.left ? [from.right, to.left] : [from.left, to.right]).map((x) => x - origin.left);
  const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 + shift - origin.top);
  const [middle, end] = [(x1 + x2) / 2, x2 - 8 * Math.sign(x2 - x1)];
  return `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${end} ${y2}H${x2}`;
}

/** Lay out actions on the left and outcomes on the right, in reading order, each beside its agent, values and times. */
function createGraph(story) {
  const { edges } = story;
  const [elements, connections, events] = [new Map(), [], []];
  let [row, previous] = [0, null];
  for (const [index, node] of story.nodes.entries()) {
    if (!isEvent(node)) continue;
    const isAction = node.node_type === "ACTION";
    const element = createNode(story, index, edges);
    elements.set(index, element);
    const satellites = edges.filter(([source, target, type]) => !isCausal(type) && (source === index || target === index))
      .map(([source, target, type]) => {
        const satellite = createNode(story, source === index ? target : source, edges);
        connections.push([[source, target], satellite, element, type]);
        return satellite;
      });
    const sharesRow = previous && previous.node_type !== node.node_type && previous.segment_index === node.segment_index;
    [row, previous] = sharesRow ? [row, null] : [row + 1, node];
    const children = [createElement("div.satellites", {}, satellites), element];
    events.push(createElement(isAction ? "div.event" : "div.event.outcome",
      { style: `grid-area: ${row} / ${isAction ? 1 : 3}` }, isAction ? children : children.reverse()));
  }
  if (!events.length) return createEmptyNote("No action or outcome was found in this post.");
  for (const [source, target, type, score] of edges) {
    const isWeak = score < data.thresholds[state.level];
    if (isCausal(type)) connections.push([[source, target], elements.get(source), elements.get(target), type, isWeak]);
  }
  const svg = createElement("svg", { "aria-hidden": true });
  const graph = createElement("div.graph", {}, svg, events);
  const markers = Object.entries({ RESULTS_IN: "--ink", TRIGGERS: "--warning" }).map(([type, color]) =>
    createElement("marker", { id: `arrow-${type}`, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
      createElement("path", { d: "M0 0 8 4 0 8z", style: `fill: var(${color})` })));
  graph.drawEdges = () => svg.replaceChildren(...markers, ...connections.map(([indices, source, target, type, isWeak]) =>
    createElement(`path.${type}.${isWeak ? "weak" : ""}`, {
      d: computeEdgePath(graph, source, target, { RESULTS_IN: -6, TRIGGERS: 6 }[type] ?? 0),
      "data-nodes": indices.join(" "),
      "marker-end": isCausal(type) ? `url(#arrow-${type})` : null,
    })));
  graphObserver.observe(graph);
  return graph;
}

function createConceptCard(story) {
  const groups = Map.groupBy(story.nodes.filter((node) => isEvent(node) && node.concept_name), (node) => node.concept_name);
  const rows = [...groups].map(([name, nodes]) => createElement("div", {},
    createElement("dt", {}, [...new Set(nodes.map((node) => `“${node.text}”`))].join(", ")),
    createElement("dd", {}, name, nodes[0].cui && createElement("code", {}, nodes[0].cui))));
  return rows.length > 0 && createElement("div.card", {}, createElement("h2", {}, "Concepts"), createElement("dl.facts.concepts", {}, rows));
}

function createStory(story) {
  const verdict = `${story.is_narrative ? "story" : "not a story"} (${story.narrative_score.toFixed(2)})`;
  const legend = createElement("div.legend", {},
    Object.entries(NODE_TITLES).map(([type, title]) => createElement(`span.${type}`, {}, title)),
    ["RESULTS_IN", "TRIGGERS"].map((type) => createElement(`span.edge.${type}`, {}, formatTitle(type))));
  return createElement("div.story", {},
    createElement("article.card", {},
      createElement("h2", {}, "The post"),
      createElement("p.story-meta", {}, joinPresent([story.community, story.date, story.post_id, verdict])),
      story.sentences.map((sentence) => createSentence(sentence, story.nodes))),
    createElement("div.story-side", {},
      createElement("div.card", {}, createElement("h2", {}, "Its graph"), legend, createGraph(story)),
      createConceptCard(story)));
}

function renderStories() {
  const indices = getMatchingStories();
  if (!indices.includes(state.storyIndex)) state.storyIndex = indices[0];
  const select = getElement("story-select");
  select.replaceChildren(...indices.map((index) => new Option(getStoryText(data.stories[index]).slice(0, 140), index)));
  select.value = state.storyIndex;
  getElement("previous-story").disabled = select.selectedIndex <= 0;
  getElement("next-story").disabled = select.selectedIndex === indices.length - 1;
  graphObserver.disconnect();
  getElement("story").replaceChildren(indices.length ? createStory(data.stories[state.storyIndex]) : createEmptyNote("No post matches."));
  const postCount = getAnswer("totals").rows.find((row) => row.measure === "posts")?.count ?? 0;
  const scope = postCount > data.stories.length ? `a selection of ${formatCount(data.stories.length)} of` : "all";
  getElement("story-note").textContent =
    `This report holds ${scope} ${formatQuantity(postCount, "post")}. A dashed node is negated or hypothetical. A pale link is under the minimum score.`;
}
