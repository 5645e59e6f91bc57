// Lays a figure out for one width, so that nothing is cut off or overprinted on a phone or in a paper's column.

// Breaks text into lines of at most `most` letters, at spaces and after commas where it can. Entities stay whole.
function wrapped(text, most) {
  const lines = [[]];
  for (const word of text.match(/[^ ,]*[ ,]+|[^ ,]+/g) ?? []) {
    const letters = word.match(/&\w+;|./gu);
    if (lines.at(-1).length > 0 && lines.at(-1).length + letters.length > most + 1) lines.push([]);
    for (const letter of letters) (lines.at(-1).length > most ? lines[lines.push([]) - 1] : lines.at(-1)).push(letter);
  }
  return lines.map((line) => line.join("").trimEnd());
}

const longest = (lines) => Math.max(0, ...lines.map((line) => line.length));
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Puts a row of maps into two columns, and returns the number of rows.
function stackFacets({ data, layout }) {
  const rows = Math.ceil(layout.annotations.length / 2);
  const up = layout.yaxis;
  layout.annotations.forEach((heading, at) => {
    const [number, row, column] = [at ? at + 1 : "", Math.floor(at / 2), at % 2];
    const [x, y] = [[0.55 * column, 0.55 * column + 0.45], [1 - (row + 0.55) / (rows - 0.45), 1 - row / (rows - 0.45)].map((end) => Math.max(end, 0))];
    const across = Object.assign(layout[`xaxis${number}`], { domain: x, anchor: `y${number}`, tickangle: -90 });
    if (at + 2 < layout.annotations.length) across.title = {};
    layout[`yaxis${number}`] = { ...structuredClone(up), domain: y, anchor: `x${number}`, ...(column && { showticklabels: false, title: {} }) };
    Object.assign(heading, { x: (x[0] + x[1]) / 2, y: y[1] });
  });
  for (const trace of data) trace.yaxis = trace.xaxis.replace("x", "y");
  return rows;
}

// Gives the legend as many columns as fit, and returns its height.
function fitLegend({ data, layout }, width, letter) {
  const SAMPLE = 50;
  const entries = layout.showlegend ? data.filter(({ name, showlegend }) => name && showlegend !== false) : [];
  const names = entries.map(({ name }) => wrapped(name, Math.floor((width - SAMPLE - 16) / (0.56 * letter))));
  entries.forEach((trace, at) => (trace.name = names[at].join("<br>")));
  const columns = Math.max(1, Math.floor((width - 8) / (SAMPLE + 0.56 * letter * longest(names.flat()))));
  const heights = names.map((lines) => Math.max(19, 1.3 * letter * lines.length + 3));
  return columns === 1 ? heights.reduce((sum, own) => sum + own, 0) : Math.ceil(names.length / columns) * Math.max(0, ...heights);
}

// The title is left to the page, or to the paper's caption. The note is drawn above the plot.
function fitted({ kind, note, ...source }, { width, letter, plotHeight }) {
  const figure = structuredClone({ data: source.data, layout: source.layout });
  const { data, layout } = figure;
  const isNarrow = width < 700;
  const margin = { l: 45, r: 22, t: kind === "facets" ? 26 : 12, b: 45 };
  // Margins follow the ticks' labels. Ticks that followed the room left for them could make the two never settle.
  const letters = (layout.xaxis.ticktext ?? []).map((text) => text.length + 1);
  const isCrowded = 0.6 * letter * letters.length * Math.max(0, ...letters) > width - (kind === "lines" ? 70 : 160);
  layout.xaxis = { nticks: Math.floor(width / (kind === "importance" ? 100 : 70)), ...layout.xaxis, automargin: "bottom", tickangle: isCrowded ? -45 : 0 };
  layout.yaxis = { ...(kind !== "importance" && { nticks: 7 }), ...layout.yaxis };
  if (kind === "facets" && isNarrow) plotHeight = stackFacets(figure) * 0.5 * width + 20;
  if (kind === "facets" && !isNarrow) for (const at of layout.annotations.keys()) layout[`xaxis${at ? at + 1 : ""}`].tickangle = -45;
  if (kind === "importance") {
    data[0].y = data[0].y.map((name) => wrapped(name, Math.floor(width / letter)).join("<br>"));
    plotHeight = 70 + data[0].y.length * (3 + 1.3 * letter * Math.max(...data[0].y.map((name) => name.split("<br>").length)));
  }
  if (kind === "ranks") {
    const labels = layout.annotations.filter(({ xanchor }) => xanchor !== "center");
    const names = labels.map(({ text }) => wrapped(text, Math.floor((0.28 * width) / (0.56 * letter))));
    labels.forEach((label, at) => (label.text = names[at].join("<br>")));
    margin.l = margin.r = 8 + 0.6 * letter * longest(names.flat());
    margin.b = 5;
    plotHeight = 20 + (layout.yaxis.range[0] - layout.yaxis.range[1]) * letter * Math.max(2.2, 1.4 * Math.max(...names.map((own) => own.length)));
  }
  const lines = note ? wrapped(escaped(note), Math.floor((width - 12) / (0.52 * (letter - 1)))) : [];
  const [above, below] = [1.3 * letter * lines.length, fitLegend(figure, width, letter - 1)];
  const height = Math.round(above + plotHeight + (below && below + 12));
  Object.assign(layout, {
    width, height, font: { ...layout.font, size: letter }, margin: { ...margin, t: margin.t + above },
    title: { text: lines.join("<br>"), font: { size: letter - 1 }, x: 0.01, xanchor: "left", y: 1 - (letter + 1) / height, yanchor: "auto" },
    legend: { ...layout.legend, orientation: "h", xref: "container", x: 0, yref: "container", y: 0, yanchor: "bottom", font: { size: letter - 1 } },
  });
  return { data, layout };
}
