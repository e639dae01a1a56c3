// Uses a run's charts by keyboard and then by touch, on a phone's screen. For inspect.js.
'use strict';
/* global plots */

const zoomOf = (page) => page.evaluate(() => plots.map(
    (plot) => plot.data[0].at(-1) / (plot.scales.x.max - plot.scales.x.min)));
const panel = (page, title) => page.locator('.panel', {has: page.locator(`h3:text-is("${title}")`)});
const spansOf = (page) => panel(page, 'Power').locator('.phases span').allTextContents();

async function underCursor(page) {
  const power = panel(page, 'Power');
  return {
    place: await power.locator('.readout').textContent(),
    values: (await power.locator('.u-value').allTextContents()).slice(1),
  };
}

// What the Power chart writes on its canvas, with the box of each text.
function writtenOnPower() {
  const plot = plots.find((each) => each.root.parentElement.querySelector('h3').textContent === 'Power');
  const written = [];
  plot.ctx.fillText = (text, x, y) => written.push({text, x, y, width: plot.ctx.measureText(text).width});
  plot.batch(() => plot.redraw());
  delete plot.ctx.fillText;
  return written;
}

async function useKeyboard(page) {
  const seen = {};
  const press = async (key, times = 1) => {
    for (let i = 0; i < times; ++i) await page.keyboard.press(key);
  };
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? '');
  for (let tabs = 0; tabs < 30 && !(await focused()).startsWith('Power'); ++tabs) await press('Tab');
  seen.label = await focused();
  await press('Home');
  await press('Shift+ArrowRight', 2);
  seen.early = await underCursor(page);
  await press('Shift+ArrowRight', 6);
  seen.late = await underCursor(page);
  await press('+', 2);
  seen.leastZoom = Math.min(...await zoomOf(page));
  await press('Escape');
  seen.mostZoomAfterEscape = Math.max(...await zoomOf(page));
  return seen;
}

async function pinch(page) {
  const over = panel(page, 'Power').locator('.u-over');
  await over.scrollIntoViewIfNeeded();
  const box = await over.boundingBox();
  const fingers = (apart) => [-1, 1].map((side) => ({x: box.x + box.width / 2 + side * apart, y: box.y + 50}));
  const device = await page.context().newCDPSession(page);
  await device.send('Input.dispatchTouchEvent', {type: 'touchStart', touchPoints: fingers(30)});
  for (const apart of [50, 70, 90])
    await device.send('Input.dispatchTouchEvent', {type: 'touchMove', touchPoints: fingers(apart)});
  await device.send('Input.dispatchTouchEvent', {type: 'touchEnd', touchPoints: []});
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const zoom = Math.min(...await zoomOf(page));
  await page.getByRole('button', {name: 'Show the whole run'}).tap();
  return zoom;
}

module.exports = async (browser, address) => {
  const page = await browser.newPage({viewport: {width: 375, height: 700}, hasTouch: true});
  await page.goto(address);
  const seen = {spans: await spansOf(page), keyboard: await useKeyboard(page), pinched: await pinch(page)};
  const gpusOnBands = async () => (await page.evaluate(writtenOnPower))
      .map((each) => each.text).filter((text) => text.startsWith('GPU')).join(' | ');
  const limits = (await page.evaluate(writtenOnPower)).filter((each) => each.text.startsWith('limit'));
  seen.limitsApart = Math.abs(limits[0].x - limits[1].x) - limits[0].width;
  seen.bands = await gpusOnBands();
  await page.getByLabel('Show', {exact: false}).first().selectOption('GPU 1');
  seen.bandsOfOne = await gpusOnBands();
  seen.linesOfOne = await page.evaluate(() => [...new Set(plots.flatMap((plot) => plot.series)
      .filter((line) => line.show && line.label.startsWith('GPU')).map((line) => line.label))].join());
  seen.titles = (await page.locator('.panel h3').allTextContents()).join();
  seen.topOfUse = await page.evaluate(() => plots.find((plot) => plot.axes[1].label === '%').scales.y.max);
  seen.rowNameAfterScrolling = await page.evaluate(() => {
    const table = [...document.querySelectorAll('.table')].find((each) => each.scrollWidth > each.clientWidth + 50);
    table.scrollLeft = 50;
    return table.querySelector('td').getBoundingClientRect().left - table.getBoundingClientRect().left;
  });
  await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
  seen.printedSpans = await spansOf(page);
  return seen;
};
