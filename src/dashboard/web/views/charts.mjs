// Throughput, latency and backlog, of one queue or of all.

import { chart, roundUpDuration } from '../chart.mjs';
import { h } from '../dom.mjs';
import { compact, duration, now } from '../format.mjs';
import { hrefWith } from '../router.mjs';

const perSecond = (name) => (point) => (1000 * point[name]) / point.span;

const charts = [
  {
    title: 'Throughput',
    format: (rate) => `${compact(rate)}/s`,
    series: [
      { name: 'Completed', tone: 'completed', value: perSecond('completed') },
      { name: 'Failed', tone: 'failed', value: perSecond('failed') },
    ],
  },
  {
    title: 'Latency',
    format: duration,
    ceiling: roundUpDuration,
    least: 10,
    series: [
      { name: 'Longest wait', tone: 'waiting', value: (point) => point.wait },
      { name: 'Mean run', tone: 'active', value: (point) => point.run },
    ],
  },
  {
    title: 'Backlog',
    format: compact,
    series: [
      { name: 'Waiting', tone: 'waiting', value: (point) => point.waiting },
      { name: 'Active', tone: 'active', value: (point) => point.active },
      { name: 'Delayed', tone: 'delayed', value: (point) => point.delayed },
    ],
  },
];

export function rangePicker(chosen = '5m') {
  const choice = (range) => h('a', { href: hrefWith({ range }), 'aria-current': range === chosen && 'true' }, range);
  return h('nav.segments', { key: 'range', 'aria-label': 'The charts’ range' }, ['5m', '1h', '24h'].map(choice));
}

export function chartRow({ points, step: shortestStep, length }) {
  // With very many queues the server reads them less often.
  const spans = points.map(({ span }) => span).sort((a, b) => a - b);
  const step = Math.max(shortestStep, spans[Math.floor((spans.length - 1) / 2)] ?? 0);
  // The history begins when the server starts, and until it fills the range it is drawn wider.
  const last = points.at(-1)?.at ?? 0;
  const to = now() - last > 3 * step ? now() : last;
  const from = Math.max(to - length, Math.min(points[0]?.at ?? to, to - length / 10));
  return h('div.charts', charts.map((one) => chart(one, { points, from, to, step })));
}
