// Draws the figures that `figures.rs` and `grids.rs` describe, and sorts the tables.
"use strict";

const { metric, is_lower_better, figures } = JSON.parse(document.getElementById("numbers").textContent);
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#555555"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const SYMBOLS = ["circle", "diamond", "square", "cross"];
const NAMES = { gamma1: "γ₁ (gamma1)", gamma2: "γ₂ (gamma2)", kappa: "κ (kappa)", eta: "η (eta)", support: "support size" };

const RATIO = "bound / observed";

const colour = (at) => COLOURS[at % COLOURS.length];
const round = (at) => Math.floor(at / COLOURS.length) % DASHES.length;
const label = (name) => NAMES[name] ?? name;
const short = (value) => (typeof value === "number" ? String(Number(value.toPrecision(3))) : value);
const place = (value, { scale }) => (scale === "category" ? short(value) : value);

function axis(name, type = "linear") {
  const style = { title: { text: label(name), standoff: 8 }, type, zeroline: false, gridcolor: "#e6e9ef", automargin: true };
  return { ...style, exponentformat: "power", minexponent: 5 };
}

// A logarithmic axis is labelled at powers of ten, unless it has too few of them.
function axisFor({ name, scale }, values) {
  const style = axis(name, scale);
  const distinct = [...new Set(values)];
  if (scale === "category") return { ...style, nticks: 10 };
  if (distinct.length <= 8) return { ...style, tickvals: distinct, ticktext: distinct.map(short) };
  if (scale !== "log") return style;
  const [least, most] = distinct.reduce(([a, b], x) => [Math.min(a, x), Math.max(b, x)], [Infinity, 0]);
  return { ...style, dtick: most / least >= 100 ? Math.ceil(Math.log10(most / least) / 8) : "D2" };
}

function withBand({ name, x, mean, sd }, at, mode) {
  const line = { color: colour(at), dash: DASHES[round(at)], width: 2 };
  const traces = [{ name, x, y: mean, mode, line, marker: { size: 5 }, legendgroup: name, hoverlabel: { namelength: -1 } }];
  if (sd.every((value) => value !== null)) {
    const edge = (sign) => mean.map((value, point) => value + sign * sd[point]);
    const outline = { x: [...x, ...[...x].reverse()], y: [...edge(1), ...edge(-1).reverse()] };
    const style = { mode: "none", fill: "toself", fillcolor: `${colour(at)}22`, hoverinfo: "skip", showlegend: false };
    traces.unshift({ ...outline, ...style, legendgroup: name });
  }
  return traces;
}

// A few poor settings must not flatten the good ones.
function metricAxis(values, name = metric) {
  const [least, most] = values.reduce(([a, b], x) => [Math.min(a, x), Math.max(b, x)], [Infinity, 0]);
  const isWide = least > 0 && most > 5 * least;
  return isWide ? { ...axis(name, "log"), ...(most < 1000 * least ? { dtick: "D2", tickformat: "~g" } : {}) } : axis(name);
}

const bandNote = (lines) => (lines.some(({ sd }) => sd[0] !== null) ? "Bands are ± one sd over orders. " : "");

// Heat-map cells reach halfway to their neighbours, on the axis's own scale.
function edges(values, { scale }) {
  if (scale === "category") return values.map(short);
  const [into, back] = scale === "log" ? [Math.log, Math.exp] : [(x) => x, (x) => x];
  const at = values.map(into);
  const padded = [2 * at[0] - at[1], ...at, 2 * at.at(-1) - at.at(-2)];
  return padded.slice(1).map((next, before) => back((padded[before] + next) / 2));
}

const KINDS = {
  heat({ learner, best_over, x_axis, y_axis, x, y, z, best, is_ratio }) {
    const [shown, prefersLow] = is_ratio ? [RATIO, true] : [metric, is_lower_better];
    // A few very bad settings would otherwise use up the whole colour scale.
    const sorted = z.flat().filter((value) => value !== null).sort((a, b) => (prefersLow ? a - b : b - a));
    const ends = [sorted[0], sorted[Math.floor(0.9 * (sorted.length - 1))]];
    const isClipped = sorted.length > 40 && ends[0] !== ends[1] && ends[1] !== sorted.at(-1);
    const map = {
      type: "heatmap", x: edges(x, x_axis), y: edges(y, y_axis), z,
      text: y.map((up) => x.map((across) => `${x_axis.name} ${short(across)}, ${y_axis.name} ${short(up)}`)),
      hovertemplate: `%{text}<br>${shown} %{z:.5g}<extra></extra>`,
      colorscale: "Viridis", reversescale: prefersLow, colorbar: { thickness: 14, title: { text: shown, side: "right" } },
      ...(isClipped ? { zmin: Math.min(...ends), zmax: Math.max(...ends) } : {}),
    };
    const marker = { symbol: "star", size: 14, color: "#fff", line: { color: "#000", width: 1 } };
    const star = best && { x: [place(best[0], x_axis)], y: [place(best[1], y_axis)], mode: "markers", marker, hoverinfo: "skip", cliponaxis: false };
    const framed = (values, own, ends) => {
      const range = own.scale === "category" ? [-0.5, values.length - 0.5] : [ends[0], ends.at(-1)];
      return { ...axisFor(own, values), range: own.scale === "log" ? range.map(Math.log10) : range, showgrid: false, ticks: "outside" };
    };
    return {
      title: `${learner}: ${is_ratio ? `${RATIO} over ` : ""}${label(x_axis.name)} × ${label(y_axis.name)}`,
      caption: `${is_ratio ? "A setting counts with its tightest theorem and order. " : ""}${best_over.length ? `Each cell is the best over ${best_over.join(", ")}. ` : ""}The star is the best.` +
        `${isClipped ? " The worst tenth shares one colour." : ""}${sorted.length < x.length * y.length ? ` Blank cells ${is_ratio ? "have no bound" : "stopped early"}.` : ""}`,
      traces: star ? [map, star] : [map],
      layout: { xaxis: framed(x, x_axis, map.x), yaxis: framed(y, y_axis, map.y), showlegend: false },
    };
  },
  lines: ({ x_axis, lines, has_others, is_ratio }) => ({
    title: `${is_ratio ? RATIO : metric} against ${label(x_axis.name)}`,
    caption: bandNote(lines) + (has_others ? "Each point is the best over the learner's other parameters." : ""),
    traces: lines.flatMap((line, at) => withBand({ ...line, x: line.x.map((x) => place(x, x_axis)) }, at, line.x.length > 60 ? "lines" : "lines+markers")),
    layout: { xaxis: axisFor(x_axis, lines.flatMap(({ x }) => x)), yaxis: metricAxis(lines.flatMap(({ mean }) => mean), is_ratio ? RATIO : metric) },
  }),
  curves: ({ metric: own, lines }) => ({
    title: own === "support" ? "Support size against rounds" : `Online ${own} against rounds`,
    caption: bandNote(lines) + (lines.length > 1 ? "Click a name to hide it." : ""),
    traces: lines.flatMap((line, at) => (line.mean[0] === null ? [] : withBand(line, at, "lines"))),
    layout: { xaxis: { ...axis("rounds"), rangemode: "tozero" }, yaxis: axis(own) },
  }),
  pareto({ groups, front }) {
    const hovertemplate = `%{text}<br>support %{x:.5g}, ${metric} %{y:.5g}<extra></extra>`;
    const markers = ({ name, x, y, names }, at) => {
      const marker = { color: colour(at), symbol: SYMBOLS[round(at)], size: x.length > 100 ? 4 : 8, opacity: 0.8 };
      return { name, x, y, text: names, hovertemplate, mode: "markers", marker };
    };
    const line = { color: "#1d2330", width: 1, shape: "vh" };
    const sizes = groups.flatMap(({ x }) => x);
    const isWide = Math.min(...sizes) > 0 && Math.max(...sizes) > 9 * Math.min(...sizes);
    return {
      title: `${metric} against support size`,
      caption: "No setting is both better and smaller than one on the front.",
      traces: [{ ...markers(front, 0), mode: "lines", line }, ...groups.map(markers)],
      layout: { xaxis: isWide ? { ...axis("support", "log"), dtick: "D2", tickformat: "~s" } : axis("support"), yaxis: metricAxis(groups.flatMap(({ y }) => y)) },
    };
  },
  bounds({ groups }) {
    const values = groups.flatMap(({ points }) => points.flatMap(([bound, observed]) => [bound, observed]));
    const ends = [Math.min(...values), Math.max(...values)];
    const ticks = ends[1] < 1000 * ends[0] ? { dtick: "D2", tickformat: "~s" } : {};
    const markers = ({ name, points }, at) => ({
      name, x: points.map((point) => point[0]), y: points.map((point) => point[1]), text: points.map((point) => `stream ${point[2]}`),
      mode: "markers", marker: { color: colour(at), size: points.length > 100 ? 4 : 8, opacity: 0.7 },
    });
    return {
      title: "Observed against bound",
      caption: "A statement holds on or below the line. Sums below 0 are left out.",
      traces: [{ name: "observed = bound", x: ends, y: ends, mode: "lines", line: { color: "#1d2330", width: 1 } }, ...groups.map(markers)],
      layout: { xaxis: { ...axis("bound", "log"), ...ticks }, yaxis: { ...axis("observed", "log"), ...ticks } },
    };
  },
};

function draw(description) {
  const { title, caption, traces, layout } = KINDS[description.kind](description);
  const element = (tag, parent, textContent = "") => parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
  const figure = element("figure", document.getElementById("figures"));
  const [plot, footer] = [element("div", figure), element("figcaption", figure)];
  figure.dataset.kind = description.kind;
  const names = layout.showlegend === false ? [] : traces.filter((trace) => trace.showlegend !== false).map(({ name }) => name);
  const columns = Math.max(1, Math.floor(520 / (45 + 5.5 * Math.max(0, ...names.map((name) => name.length)))));
  const legendHeight = names.length > 1 ? 20 * Math.ceil(names.length / columns) : 0;
  const common = {
    title: { text: title, x: 0, xref: "paper", font: { size: 15 } },
    height: 400 + legendHeight,
    margin: { l: 60, r: 20, t: 40, b: 60 + legendHeight },
    font: { family: "system-ui, sans-serif", color: "#1d2330" },
    showlegend: names.length > 1,
    legend: { orientation: "h", yanchor: "top", y: -0.19, tracegroupgap: 0, font: { size: 11 } },
  };
  const image = { format: "svg", filename: title.replace(/[^\w+]+/g, "-") };
  element("span", footer, caption);
  element("button", footer, "Save as SVG").onclick = () => Plotly.downloadImage(plot, image);
  return () => Plotly.newPlot(plot, traces, { ...common, ...layout }, { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]], toImageButtonOptions: image });
}

function sortBy(heading) {
  const isAscending = heading.ariaSort !== "ascending";
  const body = heading.closest("table").tBodies[0];
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const compare = (a, b) => {
    const difference = parseFloat(text(a)) - parseFloat(text(b));
    const order = Number.isNaN(difference) ? text(a).localeCompare(text(b)) : difference;
    return !text(a) - !text(b) || (isAscending ? order : -order);
  };
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  body.append(...[...body.rows].sort(compare));
}

for (const heading of document.querySelectorAll("th")) {
  heading.tabIndex = 0;
  heading.onclick = () => sortBy(heading);
  heading.onkeydown = ({ key }) => key === "Enter" && sortBy(heading);
}
Promise.all(figures.map(draw).map((plot) => plot())).then(() => (document.body.dataset.drawn = "true"));
