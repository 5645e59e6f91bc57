// Draws the figures that `plot.rs` describes, saves them, and sorts the tables.

const { metric, figures, cubes } = JSON.parse(document.getElementById("numbers").textContent);
const CONFIGURATION = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d"]] };
const plots = new Map();

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function frame(kind, name) {
  const figure = element("figure", document.getElementById("figures"));
  const [plot, footer] = [element("div", figure), element("figcaption", figure)];
  figure.dataset.kind = kind;
  plots.set(name, plot);
  const caption = element("span", footer);
  element("button", footer, { textContent: "Save as SVG" }).onclick = async () => save(`${name}.svg`, [await image(plot)]);
  return { figure, plot, caption };
}

async function image(plot) {
  const address = await Plotly.toImage(plot, { format: "svg", width: plot.clientWidth, height: plot.clientHeight });
  return new TextEncoder().encode(decodeURIComponent(address.slice(address.indexOf(",") + 1)));
}

function save(download, parts) {
  Object.assign(document.createElement("a"), { download, href: URL.createObjectURL(new Blob(parts)) }).click();
}

async function saveAll() {
  const files = [];
  for (const [name, plot] of plots) files.push([`${name}.svg`, await image(plot)]);
  save("figures.zip", zip(files));
}

function draw({ name, kind, caption: text, data, layout }) {
  const { plot, caption } = frame(kind, name);
  caption.textContent = text;
  return () => Plotly.newPlot(plot, data, layout, CONFIGURATION);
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
document.querySelector("#saving button").onclick = saveAll;
// Add every figure to the page before drawing any, so that each is drawn at its final width.
const drawings = [...figures.map(draw), ...cubes.map((cube, at) => explore(cube, frame("explorer", `explorer-${at + 1}`)))];
Promise.all(drawings.map((drawing) => drawing())).then(() => (document.body.dataset.drawn = "true"));
