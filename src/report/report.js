// Builds the page's figures from the numbers that `plot.rs` describes, saves them, and sorts the tables.

const { metric, figures, cubes } = JSON.parse(document.getElementById("numbers").textContent);
const CONFIGURATION = { displaylogo: false, modeBarButtons: [["resetScale2d", "autoScale2d"]] };
// One column of a paper is 3.5 inches, or 336 pixels. Letters of 11 pixels are about 8 points.
const SAVED = { width: 336, letter: 11, plotHeight: 230 };
const frames = new Map();

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A figure's place on the page. Its `show` draws a figure there, in place of any earlier one.
function frame(kind, name) {
  const figure = element("figure", document.getElementById("figures"), { id: `figure-${name}` });
  const [title, plot, footer] = ["h3", "div", "figcaption"].map((tag) => element(tag, figure));
  const link = element("a", element("li", document.getElementById("figure-list")), { href: `#${figure.id}` });
  const caption = element("span", footer);
  figure.dataset.kind = kind;
  plot.className = "plot";
  const own = {
    figure,
    plot,
    show(shown) {
      Object.assign(own, { shown, width: plot.clientWidth });
      title.textContent = link.textContent = shown.title;
      caption.textContent = `${shown.note} ${shown.caption}`.trim();
      const { data, layout } = fitted({ ...shown, note: "" }, { width: own.width, letter: 12, plotHeight: 340 });
      // Unlike `react`, `newPlot` forgets the ranges that "Reset axes" would go back to.
      return Plotly.newPlot(plot, data, layout, CONFIGURATION);
    },
  };
  frames.set(name, own);
  element("button", footer, { textContent: "Save as SVG" }).onclick = async () => save(`${name}.svg`, [await image(own.shown)]);
  return own;
}

async function image(figure) {
  const { data, layout } = fitted({ ...figure, note: `${figure.slice ?? ""} ${figure.note}`.trim() }, SAVED);
  const address = await Plotly.toImage({ data, layout }, { format: "svg", width: layout.width, height: layout.height });
  return new TextEncoder().encode(decodeURIComponent(address.slice(address.indexOf(",") + 1)));
}

function save(download, parts) {
  Object.assign(document.createElement("a"), { download, href: URL.createObjectURL(new Blob(parts)) }).click();
}

async function saveAll() {
  const files = [];
  for (const [name, { shown }] of frames) files.push([`${name}.svg`, await image(shown)]);
  save("figures.zip", zip(files));
}

function sortBy(heading) {
  const isAscending = heading.ariaSort !== "ascending";
  const body = heading.closest("table").tBodies[0];
  // A cell's text is rounded, so the page also holds its exact value.
  const key = (row) => {
    const { dataset, textContent } = row.cells[heading.cellIndex];
    return { number: Number(dataset.value ?? (textContent || NaN)), text: textContent };
  };
  const compare = (...rows) => {
    const [a, b] = rows.map(key);
    const kind = ({ number, text }) => (!text ? 2 : Number.isNaN(number) ? 1 : 0);
    const order = kind(a) ? a.text.localeCompare(b.text) : a.number - b.number;
    return kind(a) - kind(b) || (isAscending ? order : -order) || rows[0].place - rows[1].place;
  };
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  body.append(...[...body.rows].sort(compare));
}

for (const row of document.querySelectorAll("tbody tr")) row.place = row.rowIndex;
for (const heading of document.querySelectorAll("th")) {
  heading.tabIndex = 0;
  heading.onclick = () => sortBy(heading);
  heading.onkeydown = ({ key }) => key === "Enter" && sortBy(heading);
}
document.querySelector("#saving button").onclick = saveAll;
// Add every figure to the page before drawing any, so that each is drawn at its final width.
const drawings = [
  ...figures.map((figure) => frame(figure.kind, figure.name).show.bind(null, figure)),
  ...cubes.map((cube, at) => explore(cube, frame("explorer", `explorer-${at + 1}`))),
];
Promise.all(drawings.map((drawing) => drawing())).then(() => (document.body.dataset.drawn = "true"));

const refit = () => Promise.all([...frames.values()].filter((own) => own.width !== own.plot.clientWidth).map((own) => own.show(own.shown)));
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refit, 200);
});
