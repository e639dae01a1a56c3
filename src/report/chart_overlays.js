// What is drawn on a panel besides its lines: bands, limits, marks and phases.
/* exported BANDS, append, colour, drawBands, drawLimits, drawMarks, drawPhases, phaseNames */
'use strict';

/**
 * @typedef {{label: string, colour: number, x: number[], y: (number | null)[]}} Line
 * @typedef {{title: string, unit: string, stepped: boolean, top: number, lines: Line[],
 *            limits: {label: string, value: number}[]}} Panel
 * @typedef {{name: string, from: number, to: number}} Phase
 * @typedef {{unit: string, seconds: number, length: number, panels: Panel[], gpus: string[],
 *            phases: Phase[], bands: {kind: string, device: string, from: number, to: number}[],
 *            marks: {x: number, label: string, fault: boolean}[]}} Timelines
 */

const COLOURS = 8;
const BANDS = [
  ['slowed', 'Slowed by heat or hardware'],
  ['capped', 'At the power cap'],
  ['gap', 'No readings'],
];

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

/** Devices that share a stretch share its band and its label.
 * @param {uPlot} plot @param {Timelines} run @param {Set<string>} hidden */
function drawBands(plot, run, hidden) {
  const {left, top, height} = plot.bbox;
  drawInside(plot, (pen, scale) => {
    /** @type {{kind: string, from: number, to: number, devices: Set<string>}[]} */
    const joined = [];
    const shown = run.bands.filter((band) => !hidden.has(band.device));
    for (const band of shown.sort((a, b) => a.kind.localeCompare(b.kind) || a.from - b.from)) {
      const from = plot.valToPos(band.from, 'x', true);
      const to = Math.max(plot.valToPos(band.to, 'x', true), from + 2 * scale);
      const last = joined[joined.length - 1];
      if (last?.kind === band.kind && from < last.to) {
        last.to = Math.max(last.to, to);
        last.devices.add(band.device);
      } else {
        joined.push({kind: band.kind, from, to, devices: new Set([band.device])});
      }
    }
    pen.textAlign = 'left';
    pen.textBaseline = 'bottom';
    let textEnd = -Infinity;
    for (const {kind, from, to, devices} of joined.sort((a, b) => a.from - b.from)) {
      pen.fillStyle = colour(kind);
      pen.fillRect(from, top, to - from, height);
      const start = Math.max(from, left) + 2 * scale;
      if (run.gpus.length < 2 || start < textEnd || to < start) continue;
      const label = devices.size > 3 ? `${devices.size} devices` : [...devices].sort().join(', ');
      pen.fillStyle = colour('faint');
      // Above the labels of marks and faults, and below those of limits.
      pen.fillText(label, start, top + height - 28 * scale);
      textEnd = start + pen.measureText(label).width + 4 * scale;
    }
  });
}

/** Labels that would overprint stand side by side.
 * @param {uPlot} plot @param {Panel} panel */
function drawLimits(plot, panel) {
  const {left, width} = plot.bbox;
  drawInside(plot, (pen, scale) => {
    pen.strokeStyle = pen.fillStyle = colour('faint');
    pen.setLineDash([6 * scale, 4 * scale]);
    pen.textAlign = 'right';
    pen.textBaseline = 'bottom';
    let lastY = -Infinity;
    let right = 0;
    for (const limit of [...panel.limits].sort((a, b) => b.value - a.value)) {
      const y = plot.valToPos(limit.value, 'y', true);
      if (y - lastY > 13 * scale) right = left + width - 2 * scale;
      lastY = y;
      pen.stroke(new Path2D(`M${left} ${y}h${width}`));
      pen.fillText(limit.label, right, y - scale);
      right -= pen.measureText(limit.label).width + 8 * scale;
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
    const entries = run.phases.map((phase) => ({x: phase.from, label: '', fault: false}));
    const marks = [...run.marks, ...entries.length <= width / scale / 12 ? entries : []];
    marks.sort((a, b) => a.x - b.x);
    for (const fault of [false, true]) {
      pen.strokeStyle = pen.fillStyle = colour(fault ? 'bad' : 'faint');
      pen.setLineDash(fault ? [] : [2 * scale, 3 * scale]);
      let lastLine = -Infinity;
      let textEnd = -Infinity;
      for (const mark of marks.filter((each) => each.fault === fault)) {
        const x = plot.valToPos(mark.x, 'x', true);
        if (x < left || x > left + width || x < lastLine + 6 * scale) continue;
        lastLine = x;
        pen.stroke(new Path2D(`M${x} ${top}v${height}`));
        const length = pen.measureText(mark.label).width;
        const start = Math.min(x + 3 * scale, left + width - length);
        if (start < textEnd || !mark.label) continue;
        pen.fillText(mark.label, start, top + height - (fault ? 15 : 2) * scale);
        textEnd = start + length + 4 * scale;
      }
    }
  });
}

/** The longest first.
 * @param {Timelines} run */
function phaseNames(run) {
  /** @type {Map<string, number>} */
  const times = new Map();
  for (const {name, from, to} of run.phases) times.set(name, (times.get(name) ?? 0) + to - from);
  return [...times].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/** Labelled spans above the plot. One too short to see gives way to its longer neighbours.
 * @param {uPlot} plot @param {Phase[]} phases @param {string[]} names */
function drawPhases(plot, phases, names) {
  const strip = plot.over.querySelector('.phases') ?? append(plot.over, 'div', 'phases');
  const width = plot.bbox.width / uPlot.pxRatio;
  const at = (/** @type {number} */ x) => Math.min(Math.max(plot.valToPos(x, 'x'), 0), width);
  /** @type {Map<string, Phase>} */
  const latest = new Map();
  /** @type {Phase[]} */
  const spans = [];
  for (const phase of phases) {
    const span = {name: phase.name, from: at(phase.from), to: at(phase.to)};
    const before = latest.get(span.name);
    if (before && span.from - before.to < 3) {
      before.to = span.to;
    } else {
      latest.set(span.name, span);
      spans.push(span);
    }
  }
  strip.replaceChildren();
  /** @type {Phase[]} */
  const drawn = [];
  for (const span of spans.sort((a, b) => (b.to - b.from) - (a.to - a.from))) {
    const length = span.to - span.from;
    const covers = (/** @type {Phase} */ other) => other.from < span.to - 3 && span.from + 3 < other.to;
    if (length < 1 || drawn.some(covers)) continue;
    drawn.push(span);
    const tint = `c${names.indexOf(span.name) % COLOURS}`;
    const element = append(strip, 'span', tint, length >= 18 ? span.name : '');
    element.title = span.name;
    element.style.left = `${span.from}px`;
    element.style.width = `${Math.max(length - 1, 1)}px`;
  }
}
