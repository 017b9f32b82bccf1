// The columns of each named query's view.

const defineColumn = (kind) => (key, title, format) => ({ kind, key, title, format });
const [nameColumn, tagColumn, textColumn, numberColumn, rangeColumn] = ["name", "tag", "text", "number", "range"].map(defineColumn);
const formatList = (values) => values?.map((value) => createElement("span.entry", {}, value));
const formatRatio = (ratio) => (ratio >= 100 ? formatCount(Math.round(ratio)) : ratio.toFixed(ratio >= 1 ? 1 : 2));
const createChip = (label, tone = "") => createElement(`span.chip.${tone}`, {}, formatLabel(label));
const formatNode = (name, nodeState) => [name, " ", createElement("small", {}, formatLabel(nodeState))];
const AUTHORS = numberColumn("author_count", "Authors");

function createRatioInterval(ratio, row) {
  if (ratio == null || row.author_count < data.min_ratio_authors) return null;
  const scale = (value) => (Math.log10(value) + 1) / 3; // The axis runs from 0.1 to 100.
  const positions = { lower: scale(row.ror_lower), point: scale(ratio), upper: scale(row.ror_upper), reference: scale(1) };
  const range = `${formatRatio(row.ror_lower)}–${formatRatio(row.ror_upper)}`;
  return createInterval(positions, row.ror_lower > 1 ? "warning" : "", formatRatio(ratio), range);
}

function createShareInterval(share, row) {
  if (share == null) return null;
  const tone = row.share_lower > 0.5 ? "accent" : row.share_upper < 0.5 ? "warning" : "";
  const range = `${Math.round(100 * row.share_lower)}–${formatPercent(row.share_upper)}`;
  return createInterval({ lower: row.share_lower, point: share, upper: row.share_upper, reference: 0.5 }, tone, formatPercent(share), range);
}

const QUESTIONS = {
  adverse_events: {
    columns: [nameColumn("drug", "Drug"), nameColumn("event", "Adverse event"), AUTHORS,
      rangeColumn("ror", "Reporting odds ratio", createRatioInterval)],
    describe: (row) => `${row.drug} → ${row.event}`,
    explain: (row) => `Authors: ${row.a} with this event of this drug, ${row.b} with its other events, ${row.c} with this event of other drugs, ${formatCount(row.d)} with neither.`,
  },
  change_reasons: {
    columns: [nameColumn("treatment", "Treatment"), tagColumn("change", "Change", (change) => createChip(change)),
      tagColumn("reason", "Reason", formatTitle), AUTHORS, numberColumn("share", "Share", formatPercent),
      textColumn("causes", "Prompted by", formatList), textColumn("followed_by", "Followed by", formatList),
      textColumn("switched_to", "Switched to", formatList)],
    describe: (row) => `${row.treatment} · ${row.change} · ${formatLabel(row.reason)}`,
    renderChart: renderReasonChart,
  },
  treatments: {
    columns: [nameColumn("condition", "Condition", (condition) => condition ?? "Not named"), nameColumn("treatment", "Treatment"),
      numberColumn("author_count", "Tried"), numberColumn("rated_count", "Gave a verdict"), numberColumn("helped_count", "Helped"),
      rangeColumn("helped_share", "Share helped", createShareInterval)],
    describe: (row) => (row.condition ? `${row.treatment} for ${row.condition}` : row.treatment),
  },
  risk_signals: {
    columns: [nameColumn("rule", "Rule", formatLabel), tagColumn("match", "Match", (match) => createChip(match, match === "full" ? "warning" : "")),
      textColumn("signal", "Signal", formatLabel), textColumn("consequence", "Consequence"), textColumn("care", "Care"),
      numberColumn("priority", "Priority", (priority) => priority.toFixed(1))],
    describe: (row) => formatLabel(row.rule),
  },
  trends: {
    columns: [nameColumn("month", "Month", (month) => month ?? "Undated"), textColumn("community", "Community"),
      numberColumn("post_count", "Posts"), numberColumn("story_count", "Stories"), AUTHORS,
      numberColumn("adverse_event_count", "Adverse event"), numberColumn("benefit_count", "Benefit"), numberColumn("stop_count", "Stopped")],
    describe: (row) => joinPresent([row.month ?? "Undated", row.community]),
    renderChart: renderTrendChart,
  },
  thread_graph: {
    columns: [nameColumn("source", "From", (name, row) => formatNode(name, row.source_state)),
      tagColumn("edge_type", "Edge", (type) => createChip(type.toLowerCase(), { RESULTS_IN: "accent", TRIGGERS: "warning" }[type])),
      nameColumn("target", "To", (name, row) => formatNode(name, row.target_state)), AUTHORS, textColumn("thread_id", "Thread")],
    describe: (row) => `${row.source} → ${row.target}`,
  },
  unlinked_phrases: {
    columns: [nameColumn("phrase", "Phrase"), tagColumn("node_type", "Kind", (type) => createChip(type.toLowerCase(), type === "ACTION" ? "accent" : "warning")),
      AUTHORS, numberColumn("mention_count", "Mentions")],
    describe: (row) => row.phrase,
  },
};

function describeEmptyResult() {
  return state.searchWords.length ? "No row in this report matches the search." : "This run has no such statement at this minimum score.";
}

function openQuestionRow(name, row) {
  openEvidence(QUESTIONS[name].describe(row), row, QUESTIONS[name].explain?.(row));
}

function renderQuestion(name) {
  const answer = getAnswer(name);
  const rows = getMatchingRows(name);
  const note = answer.row_count > answer.rows.length
    ? `This report holds the first ${formatCount(answer.rows.length)} of the run’s ${formatCount(answer.row_count)}.`
    : "";
  getElement(`table-${name}`).replaceChildren(rows.length
    ? createTable(rows, QUESTIONS[name].columns, (row) => openQuestionRow(name, row), note)
    : createEmptyNote(`${describeEmptyResult()} ${note}`));
  QUESTIONS[name].renderChart?.();
}
