// What the charts that need no script show, on a phone. inspect.js calls this.

function measurePlots() {
  const all = (selector) => [...document.querySelectorAll(`.plot svg ${selector}`)];
  const boxOf = (element) => element.getBoundingClientRect();
  const ticks = all('> text').filter((text) => text.textContent).map(boxOf);
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  const [mark] = all('.mark');
  return {
    dots: all('.dot').filter((dot) => boxOf(dot).width > 0).length,
    lines: all('.line').length,
    rings: all('.ring').length,
    columns: all('.column').filter((column) => boxOf(column).height > 0).length,
    dotsBeforeMark: mark ? all('.dot').filter((dot) => boxOf(dot).left + 4 < boxOf(mark).left).length : 0,
    clipped: all('text').map(boxOf).filter((box) => box.left < 0 || box.right > innerWidth).length,
    overprinted: ticks.filter((one) => ticks.some((other) => overlap(one, other))).length,
    firstRow: [...document.querySelectorAll('td')].slice(0, 3).map((cell) => cell.textContent),
  };
}

module.exports = async (browser, address) => {
  const page = await browser.newPage({viewport: {width: 375, height: 700}});
  await page.goto(address);
  return {plots: await page.evaluate(measurePlots)};
};
