// Draws each .timelines element from the JSON inside it. Text reaches the page only through
// textContent and the canvas.
/* global BANDS, COLOURS, View, addControls, append, colour, drawBands, drawLimits, drawMarks,
   drawPhases, listenToKeys, listenToTouch, phaseNames */
'use strict';

const HEIGHT = 220;
const PRINTED_WIDTH = 340;
const DASHES = [[], [7, 3], [2, 3]];

/** @type {uPlot[]} */
const plots = [];

/** @param {number | null} value */
function figures(value) {
  return value === null ? '' : String(Number(value.toPrecision(6)));
}

/** @param {number} value @param {string} unit */
function withUnit(value, unit) {
  return unit === '%' || unit === '' ? figures(value) + unit : `${figures(value)} ${unit}`;
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 120) return `${Number(seconds.toPrecision(3))} s`;
  const whole = Math.round(seconds);
  const rest = `${Math.floor(whole / 60) % 60} min ${whole % 60} s`;
  return whole < 3600 ? rest : `${Math.floor(whole / 3600)} h ${rest}`;
}

/** The first index whose value is not below x, or else the length.
 * @param {ArrayLike<number>} sorted @param {number} x */
function firstFrom(sorted, x) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = sorted[middle] < x ? [middle + 1, high] : [low, middle];
  }
  return low;
}

/** A line's reading that is nearest to x, as an index into the plot's data. Where the line is not
 * drawn, this is the last index, at which no line has a value.
 * @param {uPlot} plot @param {Line} line @param {number} x */
function readingAt(plot, line, x) {
  const after = firstFrom(line.x, x);
  const sides = [after - 1, after].filter((i) => typeof line.y[i] === 'number');
  const [best] = sides.sort((a, b) => Math.abs(line.x[a] - x) - Math.abs(line.x[b] - x));
  const isClose = Math.abs(plot.valToPos(line.x[best], 'x') - plot.valToPos(x, 'x')) < 5;
  return sides.length === 2 || isClose ? firstFrom(plot.data[0], line.x[best]) : plot.data[0].length - 1;
}

/** @param {Timelines} run @param {Panel} panel @returns {uPlot.AlignedData} */
function dataOf(run, panel) {
  const tables = panel.lines.map((line) => /** @type {uPlot.AlignedData} */ ([line.x, line.y]));
  // Joining would keep only one of a line's values at the same time, and could lose a peak.
  const [times, ...values] = tables.length === 1 ? tables[0] : uPlot.join(tables);
  const end = Math.max(run.length, times[times.length - 1]) * 1.000001;
  return [[...times, end], ...values.map((each) => [...each, null])];
}

/** @param {Timelines} run @param {Panel} panel */
function describe(run, panel) {
  const ranges = panel.lines.map((line) => {
    const values = line.y.filter((value) => value !== null);
    return `${line.label}: ${figures(Math.min(...values))} to ${withUnit(Math.max(...values), panel.unit)}`;
  });
  return `${panel.title} over ${duration(run.length * run.seconds)}. ${ranges.join('; ')}`;
}

/** @param {uPlot} plot @param {Timelines} run */
function underCursor(plot, run) {
  const left = plot.cursor.left ?? -1;
  if (left < 0) return '';
  const x = plot.posToVal(left, 'x');
  const phase = run.phases.find((each) => each.from <= x && x <= each.to);
  return `at ${duration(x * run.seconds)}${phase ? `, in ${phase.name}` : ''}`;
}

/** @param {View} view @param {Panel} panel @param {string} key @param {Element} readout
 * @returns {uPlot.Options} */
function optionsFor(view, panel, key, readout) {
  const {run} = view;
  const names = phaseNames(run);
  const rule = {stroke: () => colour('rule'), width: 1};
  /** @type {(label: string, size: number) => uPlot.Axis} */
  const axis = (label, size) => ({
    label, size, labelSize: 18, font: '12px system-ui', labelFont: '12px system-ui', grid: rule,
    ticks: {...rule, size: 4}, stroke: () => colour('faint'),
    values: (_, ticks) => ticks.map(figures),
  });
  const tint = (/** @type {Line} */ line) => `var(--c${line.colour % COLOURS})`;
  const top = Math.max(panel.top, ...panel.limits.map((limit) => limit.value));
  return {
    width: 300,
    height: HEIGHT,
    padding: [names.length > 0 ? 22 : null, null, null, null],
    cursor: {
      y: false,
      sync: {key},
      dataIdx: (plot, series, index, x) => series === 0 ? index : readingAt(plot, panel.lines[series - 1], x),
    },
    legend: {markers: {width: 0, fill: (_, i) => i > 0 ? tint(panel.lines[i - 1]) : ''}},
    axes: [axis(`Time (${run.unit})`, 26), axis(panel.unit, 46)],
    scales: {
      x: {time: false, range: (plot, from, to) => {
        const times = plot.data[0];
        const isWhole = !(from < to) || (from === times[0] && to === times[times.length - 1]);
        return isWhole ? [0, run.length] : [from, to];
      }},
      y: {range: (_, least, most) => {
        const [low, high] = [Math.min(0, least) * 1.12, Math.max(most * 1.12, top * 1.16)];
        return [low, high > low ? high : 1];
      }},
    },
    series: [
      {},
      ...panel.lines.map((line) => /** @type {uPlot.Series} */ ({
        label: line.label,
        stroke: () => colour(`c${line.colour % COLOURS}`),
        dash: DASHES[Math.floor(line.colour / COLOURS) % DASHES.length],
        width: 1.5,
        points: {show: line.x.length < 4},
        paths: panel.stepped ? uPlot.paths.stepped?.({align: 1}) : uPlot.paths.linear?.(),
        value: (_, value) => typeof value === 'number' ? withUnit(value, panel.unit) : '',
      })),
    ],
    hooks: {
      drawClear: [(plot) => drawBands(plot, run, view.hidden)],
      draw: [(plot) => {
        drawLimits(plot, panel);
        drawMarks(plot, run);
        drawPhases(plot, run.phases, names);
      }],
      setCursor: [(plot) => { readout.textContent = underCursor(plot, run); }],
      setSeries: [(plot, series, {show}) => {
        const gpu = String(plot.series[series ?? 0].label);
        if (show === undefined || !run.gpus.includes(gpu)) return;
        view.hide(run.gpus.filter((each) => each === gpu ? !show : view.hidden.has(each)));
      }],
    },
  };
}

/** @param {Element} place @param {Timelines} run */
function addKey(place, run) {
  const key = append(place, 'div', 'key');
  phaseNames(run).slice(0, COLOURS).forEach((name, i) => {
    const entry = append(key, 'span', `phase c${i}`);
    append(entry, 'i');
    entry.append(name);
  });
  for (const [kind, words] of BANDS) {
    const devices = new Set(run.bands.filter((band) => band.kind === kind).map((band) => band.device));
    if (devices.size === 0) continue;
    const entry = append(key, 'span');
    append(entry, 'i').style.background = `var(--${kind})`;
    entry.append(`${words}: ${[...devices].join(', ')}`);
  }
}

/** @param {Element} place @param {number} number */
function drawTimelines(place, number) {
  /** @type {Timelines} */
  const run = JSON.parse(place.querySelector('script')?.textContent ?? '');
  const view = new View(run);
  addControls(place, view);
  addKey(place, run);
  const panels = append(place, 'div', 'panels');
  for (const panel of run.panels) {
    const cell = append(panels, 'div', 'panel');
    cell.role = 'figure';
    cell.ariaLabel = describe(run, panel);
    const header = append(cell, 'header');
    append(header, 'h3', '', panel.title);
    const readout = append(header, 'span', 'readout');
    const plot = new uPlot(optionsFor(view, panel, `run${number}`, readout), dataOf(run, panel), cell);
    // Only the chart that has the focus is read aloud.
    cell.addEventListener('focus', () => { cell.ariaLive = 'polite'; });
    cell.addEventListener('blur', () => { cell.ariaLive = 'off'; });
    listenToKeys(cell, plot, view);
    listenToTouch(plot, view);
    plots.push(plot);
    view.plots.push(plot);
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
