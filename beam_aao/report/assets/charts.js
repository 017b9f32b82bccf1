// The Plotly charts and the overview. Each chart also has its numbers in a table, for keyboards and screen readers.

const PALETTE = ["#0b6e66", "#e08a3c", "#4f6bbf", "#c4566c", "#72b8ab", "#8d64ad", "#c9b14a", "#7d6552", "#79a3d6"];
const OTHER_COLOR = "#c5c9c4";

/** Plotly reads a subset of HTML in labels. */
const escapeLabel = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shortenLabel = (text) => escapeLabel(text.length > 24 ? `${text.slice(0, 23)}…` : text);

/** Draw bar `traces`, each with the `rows` behind its bars and a `title` for the legend. `describe` names a row, and `countKey` is its value. */
function renderChart(id, traces, layout, describe, countKey) {
  const container = getElement(`chart-${id}`);
  container.querySelectorAll(".plot").forEach((plot) => Plotly.purge(plot));
  const rows = traces.flatMap((trace) => trace.rows);
  if (!rows.length) return container.replaceChildren(createEmptyNote("Nothing to show."));
  const open = (row) => openEvidence(describe(row), row);
  const columns = [{ key: "name", title: "Group", kind: "name" }, { key: countKey, title: "Count", kind: "number" }];
  const table = createTable(rows.map((row) => ({ ...row, name: describe(row) })), columns, open);
  const plot = createElement("div.plot", { "aria-hidden": true });
  const legend = traces.filter((trace) => trace.title).map((trace) =>
    createElement("span", { style: `--stroke: ${trace.marker.color}` }, trace.title));
  container.replaceChildren(createElement("div.legend", {}, legend), plot, createElement("details", {}, createElement("summary", {}, "Show as a table"), table));
  const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: "#eeebe3", ticklabelstandoff: 6 };
  const bars = traces.map(({ rows: traceRows, title, ...trace }) => ({
    type: "bar",
    hovertext: traceRows.map((row) => `${escapeLabel(describe(row))}: <b>${formatCount(row[countKey])}</b>`),
    hoverinfo: "text",
    ...trace,
  }));
  Plotly.newPlot(plot, bars, {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12.5, color: "#48565a" },
    margin: { l: 0, r: 8, t: 6, b: 6 },
    barmode: "stack",
    bargap: 0.32,
    showlegend: false,
    hoverlabel: { bgcolor: "#14282c", bordercolor: "#14282c", font: { color: "#fff" } },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { displayModeBar: false, responsive: true });
  // Plotly reports a click on mouseup. A dialog opened at once would be dismissed by the click event that follows.
  plot.on("plotly_click", ({ points: [point] }) => setTimeout(open, 0, traces[point.curveNumber].rows[point.pointIndex]));
}

/** Return an axis whose ticks are whole numbers also when `maxCount` is small. */
const createCountAxis = (maxCount) => ({ tickformat: ",d", ...(maxCount <= 6 ? { dtick: 1 } : { nticks: 6 }) });

function renderLabelChart(task, color) {
  const rows = getAnswer("labels").rows.filter((row) => row.task === task);
  if (task === "stage") rows.sort((first, second) => data.stages.indexOf(first.label) - data.stages.indexOf(second.label));
  const counts = rows.map((row) => row.count);
  const trace = {
    rows, orientation: "h", x: counts, y: rows.map((row) => formatTitle(row.label)), marker: { color, cornerradius: 3 },
    text: counts.map(formatCount), textposition: "outside", cliponaxis: false,
  };
  const layout = { height: 200, xaxis: { visible: false, range: [0, 1.25 * Math.max(...counts)] }, yaxis: { autorange: "reversed", showgrid: false } };
  renderChart(task, [trace], layout, (row) => formatTitle(row.label), "count");
}

/** Draw `rows` over time, stacked by community. A row's `periodKey` is a year or a month. */
function renderTimeChart(id, rows, periodKey, countKey) {
  const communities = rankNames(rows, (row) => row.community, (row) => (row.community == null ? 0 : row[countKey]), 6);
  const step = rows[0]?.[periodKey].length === 4 ? "M12" : "M1";
  const otherName = communities.length > 1 ? "Other" : "All posts";
  const traces = communities.map((community, index) => {
    const traceRows = rows.filter((row) => row.community === community);
    return {
      rows: traceRows, title: community ?? otherName,
      x: traceRows.map((row) => `${row[periodKey]}-01-01`.slice(0, 10)), y: traceRows.map((row) => row[countKey]),
      xperiod: step, xperiodalignment: "middle", marker: { color: community == null ? OTHER_COLOR : PALETTE[index] },
    };
  });
  const periods = Map.groupBy(rows, (row) => row[periodKey]);
  const maxCount = Math.max(...periods.values().map((group) => group.reduce((sum, row) => sum + row[countKey], 0)));
  const tickformat = step === "M1" ? "%b %Y" : "%Y";
  const xaxis = { type: "date", showgrid: false, ticklabelmode: "period", tickformat, tickangle: 0 };
  if (periods.size <= 4 && step === "M1") xaxis.dtick = step;
  const layout = { height: 230, bargap: 0.18, xaxis, yaxis: createCountAxis(maxCount) };
  renderChart(id, traces, layout, (row) => `${row[periodKey]} · ${row.community ?? otherName}`, countKey);
}

function renderTrendChart() {
  const rows = getMatchingRows("trends").filter((row) => row.month);
  const countMonths = (row) => 12 * Number(row.month.slice(0, 4)) + Number(row.month.slice(5));
  renderTimeChart("trends", rows.filter((row) => countMonths(rows[0]) - countMonths(row) < 24), "month", "author_count");
}

function renderReasonChart() {
  const allRows = getMatchingRows("change_reasons").filter((row) => row.change === "stop" && row.reason !== "unstated");
  const treatments = rankNames(allRows, (row) => row.treatment, (row) => row.author_count, 8);
  const rows = allRows.filter((row) => treatments.includes(row.treatment));
  const traces = data.reasons.map((reason, index) => {
    const traceRows = rows.filter((row) => row.reason === reason);
    return {
      rows: traceRows, title: formatTitle(reason), orientation: "h",
      x: traceRows.map((row) => row.author_count), y: traceRows.map((row) => treatments.indexOf(row.treatment)),
      marker: { color: reason === "other" ? OTHER_COLOR : PALETTE[index], line: { color: "#fff", width: 1 } },
    };
  }).filter((trace) => trace.rows.length);
  const maxCount = rows.reduce((sum, row) => sum + (row.treatment === treatments[0] ? row.author_count : 0), 0);
  const yaxis = { autorange: "reversed", showgrid: false, tickvals: [...treatments.keys()], ticktext: treatments.map(shortenLabel) };
  const layout = { height: 44 + 28 * treatments.length, xaxis: createCountAxis(maxCount), yaxis };
  renderChart("reasons", traces, layout, QUESTIONS.change_reasons.describe, "author_count");
}

function openRejects({ error_type: errorType, count, examples }) {
  const items = examples.map((example) => createElement("article.excerpt", {},
    createElement("p", {}, example.error_message),
    createElement("footer", {}, `${example.source_file}, record ${formatCount(example.record_index)}`)));
  openDialog(formatLabel(errorType), [`${examples.length} of ${formatQuantity(count, "rejected record")}.`], items);
}

const TOTALS = { posts: "Posts", authors: "Known authors", threads: "Threads", stories: "Stories", links: "Causal links" };

function renderOverview() {
  getElement("totals").replaceChildren(...Object.entries(TOTALS).map(([measure, title]) => {
    const row = getAnswer("totals").rows.find((item) => item.measure === measure) ?? { count: 0, evidence: [], evidence_count: 0 };
    return createElement("button", { click: () => openEvidence(title, row) }, createElement("strong", {}, formatCount(row.count)), title);
  }));
  getElement("rejects").replaceChildren(...data.rejects.map((reject) =>
    createElement("button.chip.warning", { click: () => openRejects(reject) }, `${formatLabel(reject.error_type)} ${formatCount(reject.count)}`)));
  const matchCounts = [["stories", getMatchingStories().length], ...Object.keys(QUESTIONS).map((name) => [name, getMatchingRows(name).length])];
  const links = matchCounts.filter(([, count]) => count).map(([name, count]) =>
    createElement("a.chip.accent", { href: `#${name}` }, `${getElement(`title-${name}`).textContent} ${formatCount(count)}`));
  getElement("search-results").replaceChildren(...(state.searchWords.length ? [links.length ? "Matches:" : "No match.", ...links] : []));
  renderLabelChart("stage", PALETTE[0]);
  renderLabelChart("emotion", PALETTE[1]);
  renderTimeChart("periods", getAnswer("periods").rows, "period", "count");
}
