// Opens a report in headless Chromium, uses it, and prints what it saw as JSON.
//   node inspect.js PAGE PREFIX_OF_SCREENSHOTS [MODULE]
// MODULE is a further check, beside this file, that is given the browser and the page's address.
'use strict';
/* global plots */

const {execFileSync} = require('node:child_process');
const {pathToFileURL} = require('node:url');
const {chromium} = require('playwright-core');

const settle = (page) => page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 150))));

const brightness = (page) => page.evaluate(
    () => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

function countCharts() {
  // Axes and grids are grey, so colour is a line.
  const hasLines = (canvas) => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    let coloured = 0;
    for (let i = 0; i < data.length; i += 4) {
      if (data[i + 3] > 200 && Math.abs(data[i] - data[i + 2]) > 60) ++coloured;
    }
    return coloured > 20;
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  return {
    charts: all('canvas').length,
    drawn: all('canvas').filter(hasLines).length,
    bars: all('.bar').filter((bar) => bar.clientWidth > 0).length,
    whiskers: all('.whisker').length,
  };
}

async function useTimelines(page) {
  const first = page.locator('.u-over').first();
  await first.scrollIntoViewIfNeeded();
  const box = await first.boundingBox();
  const moveTo = (share) => page.mouse.move(box.x + box.width * share, box.y + 30, {steps: 4});
  const spans = () => page.evaluate(() => plots.map((plot) => plot.scales.x.max - plot.scales.x.min));
  const whole = await spans();
  await moveTo(0.4);
  await settle(page);
  const cursors = await page.evaluate(() => plots.filter(
      (plot) => /\d/.test(plot.root.querySelectorAll('.u-value')[1].textContent)).length);
  await page.mouse.down();
  await moveTo(0.7);
  await page.mouse.up();
  await settle(page);
  const zoomed = (await spans()).filter((span, i) => Math.abs(span / whole[i] - 0.3) < 0.02).length;
  await first.dblclick();
  await settle(page);
  const restored = (await spans()).filter((span, i) => span === whole[i]).length;
  return {cursors, zoomed, restored};
}

function describeFleet() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((each) => each.textContent);
  const paperOf = (element) => getComputedStyle(element).backgroundColor;
  return {
    verdicts: texts('.verdict'),
    nodes: texts('[id^=node-]'),
    timelines: all('.timelines').map((each) => each.parentElement.firstElementChild.textContent),
    colouredCells: all('td.bad').filter((cell) => paperOf(cell) !== paperOf(cell.parentElement)).length,
    deadLinks: all('a').filter((link) => !document.querySelector(link.hash)?.textContent.includes(link.textContent)).length,
  };
}

// How far each shade of the heat map is from the paper's brightness, from the best link to the worst.
function measureHeat() {
  const level = (element) => getComputedStyle(element).backgroundColor.match(/\d+/g).slice(0, 3)
      .reduce((sum, part, i) => sum + part * [0.3, 0.59, 0.11][i], 0);
  return [...document.querySelectorAll('.heat .key i')].map((each) => Math.abs(level(each) - level(document.body)));
}

async function followFirstName(page) {
  await page.locator('.verdict a').first().click();
  await settle(page);
  return page.evaluate(() => {
    const {top} = document.querySelector(':target').getBoundingClientRect();
    return top >= -1 && top < innerHeight ? document.querySelector(':target').textContent : 'out of sight';
  });
}

function measurePhone() {
  const sizes = [...document.querySelectorAll('main *')]
      .filter((element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE))
      .map((element) => parseFloat(getComputedStyle(element).fontSize));
  return {width: document.documentElement.scrollWidth, smallestFont: Math.min(...sizes)};
}

async function inspect(browser, file, prefix) {
  const page = await browser.newPage({viewport: {width: 1100, height: 900}});
  const address = pathToFileURL(file).href;
  const seen = {problems: [], requests: [], brightness: {}, heat: {}};
  page.on('console', (message) => seen.problems.push(message.text()));
  page.on('pageerror', (error) => seen.problems.push(error.message));
  page.on('dialog', (dialog) => seen.problems.push('a dialog') && dialog.dismiss());
  await page.route('**/*', (route) => route.request().url() === address ?
      route.continue() : seen.requests.push(route.request().url()) && route.abort());
  await page.goto(address);
  await page.evaluate(() => document.querySelectorAll('details:has(canvas)').forEach((each) => {
    each.open = true;
  }));
  await settle(page);
  Object.assign(seen, await page.evaluate(countCharts), await page.evaluate(describeFleet));
  if (await page.locator('.verdict a').count() > 0) seen.followed = await followFirstName(page);
  if (seen.charts > 0) Object.assign(seen, await useTimelines(page));
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({colorScheme});
    await settle(page);
    seen.brightness[colorScheme] = await brightness(page);
    seen.heat[colorScheme] = await page.evaluate(measureHeat);
    await page.screenshot({path: `${prefix}-${colorScheme}.png`, fullPage: true});
  }
  await page.pdf({path: `${prefix}.pdf`, format: 'A4'});
  await page.emulateMedia({media: 'print'});
  seen.brightness.print = await brightness(page);
  await page.emulateMedia({media: 'screen', colorScheme: 'light'});
  await page.setViewportSize({width: 375, height: 700});
  await settle(page);
  seen.phone = await page.evaluate(measurePhone);
  await page.screenshot({path: `${prefix}-phone.png`, fullPage: true});
  return seen;
}

async function main([file, prefix, further]) {
  const browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium || command -v google-chrome'])
        .toString().trim(),
    // No name resolves, so the browser's own background requests go nowhere.
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
  try {
    const seen = await inspect(browser, file, prefix);
    if (further) Object.assign(seen, await require(`./${further}`)(browser, pathToFileURL(file).href));
    console.log(JSON.stringify(seen));
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
