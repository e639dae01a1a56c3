// Draws each .timelines element from the JSON inside it. Text reaches the page only through
// textContent and the canvas.
'use strict';

/**
 * @typedef {{label: string, colour: number, x: number[], y: (number | null)[]}} Line
 * @typedef {{title: string, unit: string, stepped: boolean, lines: Line[],
 *            limits: {label: string, value: number}[]}} Panel
 * @typedef {{unit: string, length: number, panels: Panel[],
 *            bands: {kind: string, from: number, to: number}[],
 *            marks: {x: number, label: string, fault: boolean}[]}} Timelines
 */

const HEIGHT = 210;
const PRINTED_WIDTH = 340;
const COLOURS = 8;
const DASHES = [[], [7, 3], [2, 3]];
const BANDS = [
  ['slowed', 'Slowed by heat or hardware'],
  ['capped', 'At the power cap'],
  ['gap', 'No readings'],
];

/** @type {uPlot[]} */
const plots = [];

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Element} parent @param {string} tag @param {string} className @param {string} text */
function append(parent, tag, className = '', text = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

/** @param {number | null} value */
function figures(value) {
  return value === null ? '' : String(Number(value.toPrecision(6)));
}

/** @param {uPlot} plot @param {(pen: CanvasRenderingContext2D, scale: number) => void} draw */
function drawInside(plot, draw) {
  const {ctx: pen, bbox: box} = plot;
  const scale = uPlot.pxRatio;
  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  pen.font = `${11 * scale}px system-ui, sans-serif`;
  pen.lineWidth = scale;
  draw(pen, scale);
  pen.restore();
}

/** @param {uPlot} plot @param {Timelines} run */
function drawBands(plot, run) {
  drawInside(plot, (pen, scale) => {
    for (const [kind] of BANDS) {
      pen.fillStyle = colour(kind);
      for (const band of run.bands.filter((each) => each.kind === kind)) {
        const left = plot.valToPos(band.from, 'x', true);
        const width = Math.max(plot.valToPos(band.to, 'x', true) - left, 2 * scale);
        pen.fillRect(left, plot.bbox.top, width, plot.bbox.height);
      }
    }
  });
}

/** @param {uPlot} plot @param {Panel} panel */
function drawLimits(plot, panel) {
  const {left, width} = plot.bbox;
  drawInside(plot, (pen, scale) => {
    pen.strokeStyle = pen.fillStyle = colour('faint');
    pen.setLineDash([6 * scale, 4 * scale]);
    pen.textAlign = 'right';
    pen.textBaseline = 'bottom';
    for (const limit of panel.limits) {
      const y = plot.valToPos(limit.value, 'y', true);
      pen.stroke(new Path2D(`M${left} ${y}h${width}`));
      pen.fillText(limit.label, left + width - 2 * scale, y - scale);
    }
  });
}

/** Marks too close together to tell apart come out as the reader zooms in.
 * @param {uPlot} plot @param {Timelines} run */
function drawMarks(plot, run) {
  const {left, top, width, height} = plot.bbox;
  drawInside(plot, (pen, scale) => {
    pen.textAlign = 'left';
    pen.textBaseline = 'bottom';
    for (const fault of [false, true]) {
      pen.strokeStyle = pen.fillStyle = colour(fault ? 'bad' : 'faint');
      pen.setLineDash(fault ? [] : [2 * scale, 3 * scale]);
      let lastLine = -Infinity;
      let textEnd = -Infinity;
      for (const mark of run.marks.filter((each) => each.fault === fault)) {
        const x = plot.valToPos(mark.x, 'x', true);
        if (x < left || x > left + width || x < lastLine + 6 * scale) continue;
        lastLine = x;
        pen.stroke(new Path2D(`M${x} ${top}v${height}`));
        const length = pen.measureText(mark.label).width;
        const start = Math.min(x + 3 * scale, left + width - length);
        if (start < textEnd) continue;
        pen.fillText(mark.label, start, top + height - (fault ? 15 : 2) * scale);
        textEnd = start + length + 4 * scale;
      }
    }
  });
}

/** Each line has its own times, so the cursor takes each one's nearest reading.
 * @param {uPlot} plot @param {number} series @param {number} index */
function nearest(plot, series, index) {
  const values = plot.data[series];
  for (let away = 0; away < 200; ++away) {
    if (values[index - away] !== undefined) return index - away;
    if (values[index + away] !== undefined) return index + away;
  }
  return index;
}

/** @param {Timelines} run @param {Panel} panel @param {string} key
 * @returns {uPlot.Options} */
function optionsFor(run, panel, key) {
  const rule = {stroke: () => colour('rule'), width: 1};
  /** @type {(label: string, size: number) => uPlot.Axis} */
  const axis = (label, size) => ({
    label, size, labelSize: 18, font: '12px system-ui', labelFont: '12px system-ui', grid: rule,
    ticks: {...rule, size: 4}, stroke: () => colour('faint'),
    values: (_, ticks) => ticks.map(figures),
  });
  const tint = (/** @type {Line} */ line) => `var(--c${line.colour % COLOURS})`;
  const top = Math.max(0, ...panel.limits.map((limit) => limit.value));
  return {
    width: 300,
    height: HEIGHT,
    cursor: {y: false, sync: {key}, dataIdx: nearest},
    legend: {markers: {width: 0, fill: (_, i) => i > 0 ? tint(panel.lines[i - 1]) : ''}},
    axes: [axis(`Time (${run.unit})`, 26), axis(panel.unit, 46)],
    scales: {
      x: {time: false, range: (plot, from, to) => {
        const times = plot.data[0];
        const isWhole = !(from < to) || (from === times[0] && to === times[times.length - 1]);
        return isWhole ? [0, run.length] : [from, to];
      }},
      y: {range: (_, least, most) => [Math.min(0, least), Math.max(most, top) * 1.12 || 1]},
    },
    series: [
      {label: ' ', value: (_, value) => value === null ? '' : `at ${figures(value)} ${run.unit}`},
      ...panel.lines.map((line) => /** @type {uPlot.Series} */ ({
        label: line.label,
        stroke: () => colour(`c${line.colour % COLOURS}`),
        dash: DASHES[Math.floor(line.colour / COLOURS) % DASHES.length],
        width: 1.5,
        points: {show: line.x.length < 4},
        paths: panel.stepped ? uPlot.paths.stepped?.({align: 1}) : uPlot.paths.linear?.(),
        value: (_, value) => figures(value ?? null),
      })),
    ],
    hooks: {
      drawClear: [(plot) => drawBands(plot, run)],
      draw: [(plot) => drawLimits(plot, panel), (plot) => drawMarks(plot, run)],
    },
  };
}

/** @param {Element} place @param {number} number */
function drawTimelines(place, number) {
  /** @type {Timelines} */
  const run = JSON.parse(place.querySelector('script')?.textContent ?? '');
  const key = append(place, 'div', 'key');
  for (const [kind, words] of BANDS) {
    if (!run.bands.some((band) => band.kind === kind)) continue;
    const entry = append(key, 'span');
    append(entry, 'i').style.background = `var(--${kind})`;
    entry.append(words);
  }
  append(key, 'span', 'hint', 'Drag to zoom in, and double-click to zoom out.');
  const panels = append(place, 'div', 'panels');
  for (const panel of run.panels) {
    const cell = append(panels, 'div', 'panel');
    append(cell, 'h3', '', panel.title);
    const data = uPlot.join(panel.lines.map((line) => [line.x, line.y]));
    plots.push(new uPlot(optionsFor(run, panel, `run${number}`), data, cell));
    resizes.observe(cell);
  }
}

function refresh() {
  const isPrinting = document.documentElement.classList.contains('printing');
  for (const plot of plots) {
    const width = isPrinting ? PRINTED_WIDTH : plot.root.parentElement?.clientWidth;
    if (width) plot.batch(() => plot.setSize({width, height: HEIGHT}));
  }
}

/** @param {boolean} isPrinting */
function setPrinting(isPrinting) {
  document.documentElement.classList.toggle('printing', isPrinting);
  for (const fold of document.querySelectorAll('details')) fold.open ||= isPrinting;
  refresh();
}

const resizes = new ResizeObserver(() => requestAnimationFrame(refresh));
document.querySelectorAll('.timelines').forEach(drawTimelines);
refresh();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', refresh);
addEventListener('beforeprint', () => setPrinting(true));
addEventListener('afterprint', () => setPrinting(false));
