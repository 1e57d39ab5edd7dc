// The threshold chart's readout. The slider sets it, and so does a pointer on the chart.

const PLOT_WIDTH = 500; // In the chart's own units, as in scores.html.

function startChart() {
  const [chart, slider] = [byId("chart"), byId("threshold")];
  if (!chart) return;
  const curve = JSON.parse(byId("curve").textContent);
  const showReadout = () => {
    const threshold = slider.valueAsNumber;
    const scores = curve[Math.round(threshold / slider.step)];
    byId("at").textContent = decimals(threshold);
    byId("cursor").setAttribute("transform", `translate(${PLOT_WIDTH * threshold})`);
    for (const [index, figure] of byId("readout").querySelectorAll("b").entries()) {
      figure.textContent = scores[index];
    }
  };
  chart.onpointerdown = chart.onpointermove = ({ clientX, clientY }) => {
    const { x } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
    slider.value = x / PLOT_WIDTH;
    showReadout();
  };
  slider.oninput = showReadout;
  showReadout();
}
