// Zoom, the cursor and the choice of GPU. Each acts on all the panels of a run, by mouse, keyboard
// or touch.
/* global append */
/* exported View, addControls, listenToKeys, listenToTouch */
'use strict';

/** What the panels of one run share. */
class View {
  /** @param {Timelines} run */
  constructor(run) {
    this.run = run;
    /** @type {uPlot[]} */
    this.plots = [];
    /** @type {Set<string>} */
    this.hidden = new Set();
  }

  extent() {
    const {min, max} = this.plots[0].scales.x;
    return {from: min ?? 0, length: (max ?? this.run.length) - (min ?? 0)};
  }

  /** @param {number} from @param {number} length */
  show(from, length) {
    const span = Math.min(Math.max(length, this.run.length / 1e4), this.run.length);
    const min = Math.min(Math.max(from, 0), this.run.length - span);
    for (const plot of this.plots) plot.batch(() => plot.setScale('x', {min, max: min + span}));
  }

  /** @param {number} factor @param {number} fixed The place that stays put, from 0 to 1. */
  zoom(factor, fixed = 0.5) {
    const {from, length} = this.extent();
    this.show(from + (length - length / factor) * fixed, length / factor);
  }

  /** @param {number} share Of what is shown. */
  pan(share) {
    const {from, length} = this.extent();
    this.show(from + length * share, length);
  }

  /** @param {number} place From 0 to 1. */
  point(place) {
    const inside = Math.min(Math.max(place, 0), 1);
    for (const plot of this.plots) plot.setCursor({left: inside * plot.over.clientWidth, top: 10});
  }

  /** @param {string[]} gpus */
  hide(gpus) {
    this.hidden = new Set(gpus);
    for (const plot of this.plots) {
      plot.series.forEach((line, i) => {
        const label = String(line.label);
        if (this.run.gpus.includes(label)) plot.setSeries(i, {show: !this.hidden.has(label)}, false);
      });
      plot.redraw();
    }
  }
}

/** @param {Element} place @param {View} view */
function addControls(place, view) {
  const controls = append(place, 'div', 'controls');
  const {gpus} = view.run;
  if (gpus.length > 1) {
    const choice = append(controls, 'label', '', 'Show ').appendChild(document.createElement('select'));
    for (const gpu of ['all GPUs', ...gpus]) choice.add(new Option(gpu));
    choice.addEventListener('change', () => {
      view.hide(choice.selectedIndex === 0 ? [] : gpus.filter((gpu) => gpu !== choice.value));
    });
  }
  /** @type {[string, string, () => void][]} */
  const buttons = [
    ['+', 'Zoom in', () => view.zoom(2)],
    ['\u2212', 'Zoom out', () => view.zoom(0.5)],
    ['\u2190', 'Earlier', () => view.pan(-0.5)],
    ['\u2192', 'Later', () => view.pan(0.5)],
    ['All', 'Show the whole run', () => view.show(0, view.run.length)],
  ];
  for (const [text, label, act] of buttons) {
    const button = append(controls, 'button', '', text);
    button.title = button.ariaLabel = label;
    button.addEventListener('click', act);
  }
  append(controls, 'span', 'hint',
         'Drag or pinch to zoom. Click a name under a chart to hide its line. ' +
         'In a chart, the arrow keys, + and \u2212 work.');
}

/** @param {HTMLElement} cell @param {uPlot} plot @param {View} view */
function listenToKeys(cell, plot, view) {
  cell.tabIndex = 0;
  cell.addEventListener('keydown', (event) => {
    const left = plot.cursor.left ?? -1;
    const place = left < 0 ? 0.5 : left / plot.over.clientWidth;
    /** @param {number} share */
    const move = (share) => {
      const wanted = place + share * (event.shiftKey ? 10 : 1);
      if (wanted < 0 || wanted > 1) view.pan(wanted - place);
      view.point(wanted);
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      'ArrowLeft': () => move(-0.01),
      'ArrowRight': () => move(0.01),
      'Home': () => view.point(0),
      'End': () => view.point(1),
      '+': () => view.zoom(2, place),
      '=': () => view.zoom(2, place),
      '-': () => view.zoom(0.5, place),
      'Escape': () => view.show(0, view.run.length),
    };
    const act = actions[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}

/** One finger moves the cursor, and two zoom.
 * @param {uPlot} plot @param {View} view */
function listenToTouch(plot, view) {
  let lastApart = 0;
  /** @param {TouchEvent} event */
  const follow = (event) => {
    const box = plot.over.getBoundingClientRect();
    const places = [...event.touches].map((touch) => (touch.clientX - box.left) / box.width);
    if (places.length === 1) return view.point(places[0]);
    event.preventDefault();
    const apart = Math.max(Math.abs(places[1] - places[0]), 0.02);
    if (event.type === 'touchmove') view.zoom(apart / lastApart, (places[0] + places[1]) / 2);
    lastApart = apart;
  };
  plot.over.addEventListener('touchstart', follow, {passive: false});
  plot.over.addEventListener('touchmove', follow, {passive: false});
}
