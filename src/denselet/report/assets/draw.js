// Draw one chart at a time, nearest first, so that the page scrolls while the rest arrive.
const waiting = [...document.querySelectorAll(".chart")];
const drawn = [];
const config = { responsive: true, displaylogo: false, scrollZoom: false, modeBarButtons: [["toImage", "resetViews"]] };
const distance = (chart) => Math.abs(chart.getBoundingClientRect().top);

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.closest("figure").querySelector("script").textContent);
  // The page sets the size and has the title, but a subtitle tells what was left out.
  const subtitle = layout.title.text.match(/<sup>(.*)<\/sup>/)?.[1] ?? "";
  const top = (layout.margin?.t ? 28 : 12) + (subtitle ? 22 : 0); // Panels have titles too.
  const fitted = {
    ...layout,
    title: { text: subtitle, font: { size: 12 }, y: 1, yanchor: "top", pad: { l: 0, t: 4 } },
    margin: { ...layout.margin, t: top },
    width: undefined,
    height: undefined,
  };
  if (matchMedia("(pointer: coarse)").matches) fitted.dragmode = false; // A finger scrolls.
  if (layout.scene && chart.clientWidth > 600) {
    for (const axis of "xyz") layout.scene.camera.eye[axis] *= 0.75; // There is room to go closer.
  }
  await Plotly.newPlot(chart, data, fitted, config);
  drawn.push(chart);
  chart.classList.add("drawn");
}

function drawNext() {
  const chart = waiting.sort((a, b) => distance(a) - distance(b)).shift();
  if (chart) draw(chart).finally(() => setTimeout(drawNext, 10));
}

addEventListener("beforeprint", () => waiting.splice(0).forEach(draw));
matchMedia("print").addEventListener("change", () => {
  for (const chart of drawn) Plotly.relayout(chart, { autosize: true });
});
setTimeout(drawNext);
