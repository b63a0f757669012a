"use strict";
// The user's text reaches the page only through text nodes.

const PAGE_SIZE = 100;
const MAX_DRAWN = 300; // domains in one diagram
const MAX_LANES = 8;
const N_BINS = 50;
const SHOWN = {
  sequence: "Sequence", profile: "Profile", i_evalue: "E-value", domain_score: "Score",
  ali_from: "From", ali_to: "To", strand: "Strand", profile_coverage: "Profile coverage",
  identity: "Identity", diagram: "Domains", description: "Description",
};
const DECIMALS = { domain_score: 2, score: 2, profile_coverage: 3, identity: 3 };
const $ = (id) => document.getElementById(id);

// Data: one array for each column, and a row is an index.

function readColumns() {
  const definitions = JSON.parse($("columns").textContent);
  const parsers = {
    text: (cell) => (cell[0] === '"' ? cell.slice(1, -1).replaceAll('""', '"') : cell),
    integer: Number,
    real: (cell) => (cell === "" ? NaN : Number(cell.replace("inf", "Infinity"))),
    boolean: (cell) => cell === "true",
  };
  const parse = definitions.map(([, type]) => parsers[type]);
  const arrays = definitions.map(() => []);
  for (const part of document.querySelectorAll('script[type="text/tab-separated-values"]')) {
    const text = part.textContent.replaceAll("&lt;", "<").replaceAll("&amp;", "&");
    for (const line of text.split("\n").slice(0, -1)) {
      line.split("\t").forEach((cell, at) => arrays[at].push(parse[at](cell)));
    }
  }
  return Object.fromEntries(definitions.map(([name], at) => [name, arrays[at]]));
}

const data = readColumns();
const allRows = Array.from(data.sequence.keys());
const isSignificant = (row) => data.included?.[row] ?? true;
const low = (row) => Math.min(data.ali_from[row], data.ali_to[row]);
const high = (row) => Math.max(data.ali_from[row], data.ali_to[row]);
const sequenceKey = (row) =>
  data.sequence_index?.[row] ?? `${data.sequence[row]}\t${data.sequence_length[row]}`;
const rowsOfSequence = new Map();
for (const row of allRows) {
  const key = sequenceKey(row);
  if (!rowsOfSequence.has(key)) rowsOfSequence.set(key, []);
  rowsOfSequence.get(key).push(row);
}
const hues = new Map([...new Set(data.profile)].map((name, at) => [name, (210 + 137.5 * at) % 360]));
const columns = Object.keys(SHOWN).filter(
  (name) => name === "diagram" || data[name]?.some((value) => value || value === 0),
);
const state = { sorted: allRows, rows: allRows, page: 0, sortBy: null, ascending: true, chosen: null };

// Building elements.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS($("histogram").namespaceURI, tag), attributes, children);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const classes = (row) => `${isSignificant(row) ? "" : "weak"} ${row === state.chosen ? "chosen" : ""}`;

function cellText(name, row) {
  const value = data[name][row];
  if (typeof value !== "number") return value;
  if (Number.isNaN(value)) return "";
  if (name.endsWith("evalue")) return value && value < 0.001 ? value.toExponential(1) : `${value}`;
  return name in DECIMALS ? value.toFixed(DECIMALS[name]) : count(value);
}

// The table.

function showPage(page) {
  const nPages = Math.max(1, Math.ceil(state.rows.length / PAGE_SIZE));
  state.page = Math.min(Math.max(Math.trunc(page) || 0, 0), nPages - 1);
  const rows = state.rows.slice(state.page * PAGE_SIZE, (state.page + 1) * PAGE_SIZE);
  $("domains").tBodies[0].replaceChildren(...rows.map(tableRow));
  $("domains").parentElement.scrollTop = 0;
  Object.assign($("page"), { value: state.page + 1, max: nPages });
  $("pages").textContent = count(nPages);
  $("previous").disabled = state.page === 0;
  $("next").disabled = state.page === nPages - 1;
}

const side = (name) => (name === "diagram" || typeof data[name][0] === "string" ? "text" : "");

function tableRow(row) {
  const cells = columns.map((name) =>
    name === "diagram"
      ? html("td", {}, thumbnail(row))
      : html("td", { class: side(name), title: cellText(name, row) }, cellText(name, row)),
  );
  const keydown = (event) => {
    const line = event.currentTarget;
    const steps = { Enter: line, ArrowDown: line.nextSibling, ArrowUp: line.previousSibling };
    if (!steps[event.key]) return;
    event.preventDefault();
    steps[event.key].focus();
    steps[event.key].click();
  };
  const attributes = { class: classes(row), tabindex: 0, "data-row": row, keydown };
  return html("tr", { ...attributes, click: () => choose(row) }, ...cells);
}

function sortBy(name) {
  state.ascending = state.sortBy === name ? !state.ascending : !(name in DECIMALS);
  state.sortBy = name;
  const values = data[name];
  const sign = state.ascending ? 1 : -1;
  const isUnknown = (row) => Number.isNaN(values[row]);
  const compare =
    side(name) === "text" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  state.sorted = allRows
    .slice()
    .sort((a, b) => isUnknown(a) - isUnknown(b) || sign * compare(values[a], values[b]) || a - b);
  for (const cell of $("domains").tHead.rows[0].cells) {
    const direction = state.ascending ? "ascending" : "descending";
    cell.setAttribute("aria-sort", cell.dataset.column === name ? direction : "none");
  }
  applyFilters();
}

let searchTexts;

function applyFilters() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const least = $("least").value === "" ? -Infinity : Number($("least").value);
  const onlySignificant = $("significant").checked;
  if (words.length && !searchTexts) {
    const names = ["sequence", "profile", "profile_accession", "description"].filter((n) => data[n]);
    searchTexts = allRows.map((row) => names.map((name) => data[name][row]).join(" ").toLowerCase());
  }
  state.rows = state.sorted.filter(
    (row) =>
      !(data.domain_score[row] < least) &&
      (!onlySignificant || isSignificant(row)) &&
      words.every((word) => searchTexts[row].includes(word)),
  );
  const matching = state.rows.length < allRows.length ? `; ${count(state.rows.length)} shown` : "";
  $("summary").textContent =
    `${counted(allRows.length, "domain")} of ${counted(hues.size, "profile")} ` +
    `in ${counted(rowsOfSequence.size, "sequence")}${matching}`;
  drawHistogram();
  showPage(0);
}

// The histogram. The best half percent of scores share the last bar, so that none flattens the rest.

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function drawHistogram() {
  const rows = state.rows.filter((row) => Number.isFinite(data.domain_score[row]));
  $("histogram").replaceChildren();
  if (!rows.length) return;
  const scores = Float64Array.from(rows, (row) => data.domain_score[row]).sort();
  const top = scores[Math.ceil(0.995 * (scores.length - 1))];
  const width = roundStep(Math.max((top - scores[0]) / N_BINS, 1));
  const first = Math.floor(scores[0] / width);
  const nBins = Math.max(Math.floor(top / width) - first + 1, 10);
  const bins = Array.from({ length: nBins }, () => ({ all: 0, significant: 0 }));
  for (const row of rows) {
    const bin = bins[Math.min(Math.floor(data.domain_score[row] / width) - first, nBins - 1)];
    bin.all += 1;
    bin.significant += isSignificant(row);
  }
  const [left, right, bottom, height] = [52, 545, 112, 104];
  const tallest = Math.max(...bins.map((bin) => bin.all));
  const step = (right - left) / nBins;
  const labelEvery = roundStep(Math.max((nBins * width) / 9, width));
  bins.forEach((bin, at) => {
    const [from, x] = [(first + at) * width, left + at * step];
    const range = at < nBins - 1 ? `${from} to ${from + width} bits` : `${from} bits and more`;
    const click = () => {
      $("least").value = from;
      applyFilters();
    };
    for (const [n, kind] of [[bin.all, "weak"], [bin.significant, ""]].filter(([n]) => n)) {
      const size = Math.max((height * n) / tallest, 1.5);
      const place = { x, y: bottom - size, width: step - 1, height: size };
      const title = svg("title", {}, `${range}: ${counted(bin.all, "domain")}`);
      $("histogram").append(svg("rect", { class: `bar ${kind}`, click, ...place }, title));
    }
    if (from % labelEvery === 0) {
      $("histogram").append(svg("text", { x, y: bottom + 14, "text-anchor": "middle" }, `${from}`));
    }
  });
  $("histogram").append(
    svg("path", { class: "axis", fill: "none", d: `M${left - 1} ${bottom - height}V${bottom}H${right}` }),
    svg("text", { x: left - 6, y: bottom - height + 8, "text-anchor": "end" }, count(tallest)),
    svg("text", { x: left - 6, y: bottom, "text-anchor": "end" }, "0"),
  );
}

// Diagrams. A long sequence is drawn only around the domain, which would otherwise be too small to see.

function neighbourhood(row) {
  const reach = 20 * (high(row) - low(row) + 1);
  const isWhole = data.sequence_length[row] <= Math.max(2 * reach, 5000);
  const from = isWhole ? 1 : Math.max(1, low(row) - reach);
  const to = Math.min(data.sequence_length[row], isWhole ? Infinity : high(row) + reach);
  const others = rowsOfSequence
    .get(sequenceKey(row))
    .filter((other) => other !== row && low(other) <= to && high(other) >= from)
    .sort((a, b) => data.domain_score[b] - data.domain_score[a]);
  return { from, to, rows: [row, ...others].slice(0, MAX_DRAWN), total: others.length + 1 };
}

function shape(row, x1, x2, y, height, attributes) {
  const end = Math.max(x2, x1 + 2);
  const tip = Math.min(height / 2, end - x1);
  const [back, front] = ["-", "+"].map((strand) => (data.strand?.[row] === strand ? tip : 0));
  const points = [
    [x1 + back, y], [end - front, y], [end, y + height / 2],
    [end - front, y + height], [x1 + back, y + height], [x1, y + height / 2],
  ];
  const colour = `hsl(${hues.get(data.profile[row])} 65% 68%)`;
  const title = svg("title", {}, `${data.profile[row]}: ${data.ali_from[row]} to ${data.ali_to[row]}`);
  return svg("polygon", { points: points.join(" "), fill: colour, ...attributes }, title);
}

function thumbnail(row) {
  const { from, to, rows } = neighbourhood(row);
  const x = (position) => (180 * (position - from)) / (to - from + 1);
  const shapes = rows.slice(0, 30).reverse().map((other) => {
    const [y, height, opacity] = other === row ? [1, 14, 1] : [4, 8, 0.55];
    return shape(other, x(low(other)), x(high(other) + 1), y, height, { opacity });
  });
  return svg("svg", { width: 180, height: 16 }, svg("path", { class: "axis", d: "M0 8H180" }), ...shapes);
}

function diagram(row) {
  const { from, to, rows, total } = neighbourhood(row);
  const width = Math.max($("detail").clientWidth - 24, 300);
  const x = (at) => 2 + ((width - 4) * (Math.min(Math.max(at, from), to + 1) - from)) / (to - from + 1);
  const lanes = [];
  const parts = [];
  // Better domains go first, so that they take the top lanes; the chosen one always gets a place.
  for (const other of rows.toSorted((a, b) => data.domain_score[b] - data.domain_score[a] || a - b)) {
    let lane = lanes.findIndex((taken) => taken.every((t) => low(t) > high(other) || high(t) < low(other)));
    if (lane < 0 && lanes.length >= MAX_LANES && other !== row) continue;
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(other);
    const [x1, x2, y] = [x(low(other)), x(high(other) + 1), 18 + 22 * lane];
    parts.push(shape(other, x1, x2, y, 18, { class: `domain ${classes(other)}`, click: () => choose(other) }));
    const room = Math.floor((x2 - x1 - 6) / 7);
    const name = data.profile[other];
    if (room >= Math.min(name.length, 4)) {
      const label = name.length > room ? `${name.slice(0, room - 1)}…` : name;
      parts.push(svg("text", { class: "name", x: (x1 + x2) / 2, y: y + 13, "text-anchor": "middle" }, label));
    }
  }
  const nLeftOut = total - lanes.flat().length;
  const remark = nLeftOut ? `${counted(nLeftOut, "weaker domain")} not drawn` : "";
  return svg(
    "svg",
    { id: "diagram", width, height: 22 + 22 * lanes.length },
    svg("path", { class: "axis", d: `M2 27H${width - 2}`, "stroke-width": 3 }),
    svg("text", { x: 2, y: 12 }, count(from)),
    svg("text", { x: width / 2, y: 12, "text-anchor": "middle" }, remark),
    svg("text", { x: width - 2, y: 12, "text-anchor": "end" }, count(to)),
    ...parts,
  );
}

// The chosen domain.

function alignmentText(row, width) {
  const aligned = data.aligned_sequence[row];
  const residues = (text) => text.replaceAll("-", "").length;
  const direction = data.ali_to[row] < data.ali_from[row] ? -1 : 1;
  const step = direction * Math.round((high(row) - low(row) + 1) / residues(aligned)); // 3 if translated
  let [node, position] = [data.hmm_from?.[row] ?? 1, data.ali_from[row]];
  const digits = `${Math.max(high(row), node + aligned.length)}`.length;
  const blocks = [];
  for (let start = 0; start < aligned.length; start += width) {
    const line = (name, label, first = "", last = "") => {
      const text = data[name]?.[row].slice(start, start + width);
      return text ? `${label.padEnd(10)}${`${first}`.padStart(digits)} ${text} ${last}\n` : "";
    };
    const part = aligned.slice(start, start + width);
    const nextNode = node + part.replace(/[^A-Z-]/g, "").length;
    const next = position + step * residues(part);
    blocks.push(
      line("aligned_profile", "profile", node, nextNode - 1) +
        line("match_line", "") +
        line("aligned_sequence", "sequence", ...(next === position ? [] : [position, next - direction])) +
        line("posteriors", "posterior"),
    );
    [node, position] = [nextNode, next];
  }
  return blocks.join("\n");
}

function choose(row) {
  state.chosen = row;
  for (const line of $("domains").tBodies[0].rows) line.className = classes(Number(line.dataset.row));
  const known = (name) => data[name] && cellText(name, row) !== "";
  const facts = [
    `${data.profile[row]}${known("profile_accession") ? ` (${data.profile_accession[row]})` : ""}`,
    `${cellText("domain_score", row)} bits`,
    known("i_evalue") && `E-value ${cellText("i_evalue", row)}`,
    known("hmm_from") && known("hmm_to") && `nodes ${data.hmm_from[row]} to ${data.hmm_to[row]}` +
      (known("profile_length") ? ` of ${data.profile_length[row]}` : ""),
    `positions ${cellText("ali_from", row)} to ${cellText("ali_to", row)} of ${cellText("sequence_length", row)}`,
    known("score") && `whole hit ${cellText("score", row)} bits`,
  ];
  const width = Math.max(40, Math.floor(($("detail").clientWidth / 8 - 34) / 10) * 10);
  $("detail").replaceChildren(
    html("h2", {}, data.sequence[row]),
    html("p", {}, data.description?.[row] ?? ""),
    diagram(row),
    html("p", {}, facts.filter(Boolean).join(" · ")),
    known("aligned_sequence")
      ? html("pre", {}, alignmentText(row, width))
      : html("p", {}, "This table has no alignments. Search with --alignments to see them here."),
  );
}

$("domains").tHead.rows[0].append(
  ...columns.map((name) => {
    const title = name === "diagram" ? SHOWN[name] : html("button", {}, SHOWN[name]);
    const click = () => name === "diagram" || sortBy(name);
    return html("th", { class: side(name), scope: "col", "data-column": name, click }, title);
  }),
);
for (const id of ["search", "least", "significant"]) $(id).addEventListener("input", applyFilters);
$("previous").addEventListener("click", () => showPage(state.page - 1));
$("next").addEventListener("click", () => showPage(state.page + 1));
$("page").addEventListener("change", () => showPage($("page").value - 1));
addEventListener("resize", () => state.chosen === null || choose(state.chosen));
sortBy("domain_score");
if (allRows.length) choose(state.rows[0]);
