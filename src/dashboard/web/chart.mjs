// Line charts over time. All on a page share one cursor, which follows the pointer or the arrow keys.

import { h, svg } from './dom.mjs';
import { timeOfDay } from './format.mjs';
import { redraw } from './router.mjs';

let cursorAt;

/** The lowest round number, of which half is also round, that is at least `highest`. */
function roundUp(highest) {
  const power = 10 ** Math.floor(Math.log10(highest));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= highest);
}

export function roundUpDuration(milliseconds) {
  const unit = [86_400_000, 3_600_000, 60_000, 1].find((size) => milliseconds >= size);
  const amount = milliseconds / unit;
  return (amount < 10 ? 2 * Math.ceil(amount / 2) : roundUp(amount)) * unit;
}

/** Breaks the line where a value or a reading is missing, so that an outage is not drawn as calm. */
function stretches(points, value, step) {
  const all = [];
  for (const point of points.filter((one) => value(one) !== null)) {
    if (all.length === 0 || point.at - all.at(-1).at(-1).at > 3 * step) all.push([]);
    all.at(-1).push(point);
  }
  return all;
}

function plotted(lines, tone) {
  const line = (places) => `M${places.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join('L')}h.01`;
  const area = (places) => `${line(places)}V100H${places[0][0].toFixed(2)}z`;
  return svg('g', { 'data-tone': tone }, svg('path.area', { d: lines.map(area).join('') }), svg('path.line', { d: lines.map(line).join('') }));
}

const canvas = (selector, content) => svg(selector, { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': 'true' }, content);

export function sparkline(values, slots) {
  const top = Math.max(...values, 0.001);
  const places = values.map((value, index) => [100 - (100 * (values.length - 1 - index)) / (slots - 1), 100 - (90 * value) / top]);
  return canvas('svg.sparkline', values.some(Boolean) && plotted([places], 'completed'));
}

function cursorControls(points, x) {
  const moveTo = (point) => {
    if (point?.at === cursorAt) return;
    cursorAt = point?.at;
    redraw();
  };
  return {
    tabindex: 0,
    onpointermove(event) {
      const box = event.currentTarget.getBoundingClientRect();
      const distance = (point) => Math.abs(x(point) - (100 * (event.clientX - box.left)) / box.width);
      moveTo(points.reduce((best, point) => (distance(point) < distance(best) ? point : best), points[0]));
    },
    onkeydown({ key }) {
      const index = points.findIndex((point) => point.at === cursorAt);
      if (key === 'ArrowLeft') moveTo(points.at(index < 0 ? -1 : Math.max(index - 1, 0)));
      if (key === 'ArrowRight') moveTo(points[index < 0 ? 0 : index + 1]);
    },
    onpointerleave: () => moveTo(),
    onblur: () => moveTo(),
  };
}

/** Each series is { name, tone, value(point) }. The figures above the chart are those at the cursor, or else the latest. */
export function chart({ title, series, format, ceiling = roundUp, least = 2 }, { points, from, to, step }) {
  const top = ceiling(Math.max(least, ...series.flatMap(({ value }) => points.map(value))));
  const x = (point) => Math.max((100 * (point.at - from)) / (to - from), 0);
  const pointed = points.find((point) => point.at === cursorAt);
  const latest = points.filter((point) => to - point.at <= 3 * step);
  const lines = series.map(({ value, tone }) =>
    plotted(stretches(points, value, step).map((some) => some.map((point) => [x(point), 100 - (100 * value(point)) / top])), tone));
  const reading = ({ name, tone, value }) => {
    const shown = (pointed ? [pointed] : latest).findLast((point) => value(point) !== null);
    return h('div', { 'data-tone': tone }, h('dt', name), h('dd', shown ? format(value(shown)) : '–'));
  };
  return h('section.card.chart',
    h('div.chart-head', h('h2', title), h('span.muted', pointed && timeOfDay(pointed.at))),
    h('dl.readings', series.map(reading)),
    h('div.plot', { role: 'img', 'aria-label': `${title} over time. The arrow keys move through it.`, ...cursorControls(points, x) },
      canvas('svg', [lines.reverse(), pointed && svg('path.cursor', { d: `M${x(pointed)} 0V100` })]),
      [top, top / 2, 0].map((level) => h('div.level', h('span', level && format(level))))),
    h('div.axis', [from, (from + to) / 2, to].map((time) => h('span', timeOfDay(time, to - from > 600_000 ? 'short' : 'medium')))));
}
