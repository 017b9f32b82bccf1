// Sortable tables whose rows open their evidence, and the drug by outcome matrix.

const PAGE_SIZE = 25;

/** A column is {key, title, kind, format}. `kind` is the cell's class: name, tag, text, number or range. */
function createRow(row, columns, open) {
  const cells = columns.map(({ key, title, kind, format }, index) => {
    const value = row[key];
    const content = format ? format(value, row) : typeof value === "number" ? formatCount(value) : value;
    return index === 0
      ? createElement("th", { scope: "row" }, createElement("button", { "aria-haspopup": "dialog" }, content))
      : createElement(`td.${kind}`, { "data-title": title }, content || null);
  });
  return createElement("tr", { click: () => open(row) }, cells);
}

function compareValues(first, second, direction) {
  if (first == null || second == null) return (first == null) - (second == null);
  return direction * (typeof first === "number" ? first - second : String(first).localeCompare(String(second)));
}

function createTable(rows, columns, open, note = "") {
  const body = createElement("tbody");
  const status = createElement("span", { "aria-live": "polite" });
  let [sortedRows, visibleCount] = [rows, PAGE_SIZE];
  const showMore = () => {
    const firstNewIndex = visibleCount;
    visibleCount += 4 * PAGE_SIZE;
    renderRows();
    body.rows[firstNewIndex].querySelector("button").focus();
  };
  const moreButton = createElement("button.button", { click: showMore }, "Show more");
  function renderRows() {
    body.replaceChildren(...sortedRows.slice(0, visibleCount).map((row) => createRow(row, columns, open)));
    status.textContent = `${formatCount(body.rows.length)} of ${formatQuantity(rows.length, "row")}. ${note}`;
    moreButton.hidden = visibleCount >= rows.length;
  }
  const headers = columns.map(({ key, title, kind }) => {
    const sortRows = () => {
      const previous = header.getAttribute("aria-sort");
      const isDescending = previous ? previous === "ascending" : ["number", "range"].includes(kind);
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      sortedRows = rows.toSorted((first, second) => compareValues(first[key], second[key], isDescending ? -1 : 1));
      renderRows();
    };
    const header = createElement(`th.${kind}`, { scope: "col" }, createElement("button", { click: sortRows }, title));
    return header;
  });
  renderRows();
  const table = createElement("table.rows", {}, createElement("thead", {}, createElement("tr", {}, headers)), body);
  return createElement("div", {},
    createElement("div.scroller", {}, table), createElement("div.table-footer", {}, status, moreButton));
}

/** Draw a point estimate in its interval. All four values are fractions of the axis. */
function createInterval({ lower, point, upper, reference }, tone, label, rangeLabel) {
  const style = Object.entries({ lower, point, upper, reference })
    .map(([name, value]) => `--${name}: ${100 * Math.min(1, Math.max(0, value))}%`).join(";");
  return createElement("div.estimate", {},
    createElement("b", {}, label),
    createElement(`span.interval.${tone}`, { style, "aria-hidden": true }, createElement("i")),
    createElement("small", {}, rangeLabel));
}

const MATRICES = {
  adverse_events: { rowKey: "drug", columnKey: "event", countKey: "author_count", tone: "--warning" },
  treatments: { rowKey: "treatment", columnKey: "condition", countKey: "helped_count", tone: "--accent" },
};

function renderMatrix() {
  const name = document.querySelector("[name=matrix]:checked").value;
  const { rowKey, columnKey, countKey, tone } = MATRICES[name];
  const getCount = (row) => row[countKey];
  const rows = getMatchingRows(name).filter((row) => getCount(row) > 0 && row[columnKey] != null);
  if (!rows.length) return getElement("table-matrix").replaceChildren(createEmptyNote(describeEmptyResult()));
  const rowNames = rankNames(rows, (row) => row[rowKey], getCount, 16);
  const shownRows = rows.filter((row) => rowNames.includes(row[rowKey]));
  const columnNames = rankNames(shownRows, (row) => row[columnKey], getCount, 16);
  const maxCount = Math.max(4, ...shownRows.map(getCount));
  const answer = getAnswer(name);
  const isTruncated = answer.row_count > answer.rows.length;

  function createCell(rowName, columnName) {
    const row = shownRows.find((item) => item[rowKey] === rowName && item[columnKey] === columnName);
    if (!row) return createElement("td");
    // The scale skips the middle tones, on which neither dark nor light text is legible.
    const strength = Math.log(1 + getCount(row)) / Math.log(1 + maxCount);
    const isDark = strength > 0.8;
    return createElement("td", {}, createElement(isDark ? "button.dark" : "button", {
      style: `--tone: var(${tone}); --strength: ${isDark ? 45 + 55 * strength : 75 * strength ** 1.4}%`,
      "aria-label": `${rowName}, ${columnName}: ${formatQuantity(getCount(row), "author")}`,
      click: () => openQuestionRow(name, row),
    }, formatCount(getCount(row))));
  }

  const headers = columnNames.map((title) => createElement("th", { scope: "col", title }, createElement("span", {}, title)));
  const table = createElement("table.matrix", {},
    createElement("thead", {}, createElement("tr", {}, createElement("td"), headers)),
    createElement("tbody", {}, rowNames.map((rowName) => createElement("tr", {},
      createElement("th", { scope: "row", title: rowName }, rowName),
      columnNames.map((columnName) => createCell(rowName, columnName))))));
  const emptyCell = isTruncated ? `is not among the ${formatCount(answer.rows.length)} commonest pairs` : "has no author";
  getElement("table-matrix").replaceChildren(
    createElement("div.scroller", {}, table),
    createElement("div.table-footer", {}, `The commonest of each; search for others. An empty cell ${emptyCell}.`));
}
