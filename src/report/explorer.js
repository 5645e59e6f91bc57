// A heat map of any metric over any two parameters of a grid, with a slider over a third. `maps.rs` makes its numbers.

// For each value of the slider, the metric of the best setting in each cell.
function slices({ axes, ranks }, values, [across, up, along]) {
  const size = (at) => axes[at]?.texts.length ?? 1;
  const best = Array.from({ length: size(along) }, () => Array.from({ length: size(up) }, () => Array(size(across)).fill(null)));
  const strides = axes.map((_, at) => axes.slice(at + 1).reduce((product, { texts }) => product * texts.length, 1));
  ranks.forEach((rank, cell) => {
    const band = (at) => (at in axes ? Math.floor(cell / strides[at]) % size(at) : 0);
    const row = best[band(along)][band(up)];
    if (rank !== null && (row[band(across)] === null || rank < ranks[row[band(across)]])) row[band(across)] = cell;
  });
  return best.map((map) => map.map((row) => row.map((cell) => (cell === null ? null : values[cell]))));
}

function explore(cube, { figure, plot, show }) {
  const { learner, axes, order, metrics, is_thinned } = cube;
  const controls = figure.insertBefore(Object.assign(document.createElement("div"), { className: "controls" }), plot);
  const choice = (text, options, selectedIndex) => {
    const select = element("select", element("label", controls, { textContent: `${text} ` }));
    select.append(...options.map(({ label }) => new Option(label)));
    return Object.assign(select, { name: text, selectedIndex });
  };
  const shown = choice("metric", metrics, Math.max(0, metrics.findIndex(({ name }) => name === metric)));
  const sides = [choice("across", axes, order[0]), choice("up", axes, order[1]), choice("slider", [...axes, { label: "none" }], order[2] ?? axes.length)];
  const slider = element("input", controls, { type: "range", min: 0, value: 0, ariaLabel: "the slider's value" });
  sides[2].parentElement.hidden = axes.length < 3;
  let picks = sides.map(({ selectedIndex }) => selectedIndex);

  // If a parameter is picked twice, its other place goes to the parameter that it replaces.
  const repick = (side) => {
    const [wanted, before] = [sides[side].selectedIndex, picks[side]];
    const spare = before in axes ? before : axes.findIndex((_, at) => !picks.includes(at));
    picks = picks.map((pick, at) => (at === side ? wanted : pick === wanted ? spare : pick));
    sides.forEach((select, at) => (select.selectedIndex = picks[at]));
  };
  const redraw = () => {
    const [{ label, format, prefers_low, values }, [x, y, third]] = [metrics[shown.selectedIndex], picks.map((at) => axes[at])];
    const maps = slices(cube, values, picks);
    Object.assign(slider, { hidden: !third, max: maps.length - 1 });
    const sorted = maps.flat(2).filter((value) => value !== null).sort((a, b) => (prefers_low ? a - b : b - a));
    // A few very bad settings would otherwise use up the whole scale.
    const tenth = sorted[Math.floor(0.9 * (sorted.length - 1))];
    const isClipped = sorted.length > 40 && tenth !== sorted[0] && tenth !== sorted.at(-1);
    const ends = [sorted[0], isClipped ? tenth : sorted.at(-1)];
    const map = {
      type: "heatmap", x: x.edges, y: y.edges, z: maps[slider.value], zmin: Math.min(...ends), zmax: Math.max(...ends),
      text: y.texts.map((up) => x.texts.map((across) => `${x.name} ${across}, ${y.name} ${up}`)),
      hovertemplate: `%{text}<br>${label} %{z:${format || ".5g"}}<extra></extra>`,
      colorscale: "Viridis", reversescale: prefers_low, colorbar: { thickness: 14, tickformat: format, title: { text: label, side: "right" } },
    };
    const others = axes.filter((_, at) => !picks.includes(at)).map(({ name }) => name);
    const bestOf = [...others, ...(is_thinned ? ["the values up to the next"] : [])];
    const caption = (bestOf.length ? `Each cell is the setting with the best ${metric} over ${bestOf.join(", ")}. ` : "") +
      (third ? "All the slider's maps have one colour scale." : "");
    const slice = third && `At ${third.name} = ${third.texts[slider.value]}.`;
    const title = `${learner}: ${label}. ${slice ?? ""}`;
    const layout = { xaxis: x.style, yaxis: y.style, font: figures[0].layout.font };
    return show({ kind: "explorer", title, slice, caption, note: isClipped ? cube.cut_off : "", data: [map], layout });
  };
  sides.forEach((select, side) => select.addEventListener("input", () => repick(side)));
  controls.oninput = redraw;
  return redraw;
}
