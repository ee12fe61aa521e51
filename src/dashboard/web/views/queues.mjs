import { get } from '../api.mjs';
import { sparkline } from '../chart.mjs';
import { h } from '../dom.mjs';
import { compact, duration, plural } from '../format.mjs';
import { badge, card, empty, figure, heading, none, notice, searchField, states, table } from '../parts.mjs';
import { href, redraw } from '../router.mjs';
import { chartRow, rangePicker } from './charts.mjs';

export function queueTags({ paused, probing, concurrency, rate, window, error }) {
  return [
    error && badge('bad', error),
    paused && badge('warning', 'Paused'),
    probing && badge('bad', 'Held by a breaker'),
    concurrency > 0 && badge('plain', `${concurrency} at once`),
    rate > 0 && badge('plain', `${rate} per ${window}`),
  ];
}

/** A column of counts, each a link to its jobs. */
function counted(state, style = '') {
  const cell = ({ name, counts }) => {
    const jobs = counts[state];
    const link = href('queue', { queue: name, state });
    return jobs > 0 ? h('a.plain', { href: link, class: state === 'failed' && 'error' }, figure(jobs)) : figure(0);
  };
  return { title: state === 'waiting-children' ? 'Parents' : states[state], style: `number ${style}`, cell };
}

const columns = [
  { title: 'Queue', style: 'wide', cell: (queue) => h('div.row', h('a.name', { href: href('queue', { queue: queue.name }) }, queue.name), queueTags(queue)) },
  {
    title: 'Throughput',
    style: 'number minor',
    cell: ({ recent }) => h('div.trend', sparkline(recent, 30), recent.at(-1) > 0 ? h('span', `${compact(recent.at(-1))}/s`) : none()),
  },
  { title: 'Wait', style: 'number', cell: ({ wait }) => (wait > 0 ? duration(wait) : none()) },
  counted('waiting'),
  counted('active'),
  counted('delayed', 'minor'),
  counted('waiting-children', 'minor'),
  counted('completed', 'minor'),
  counted('failed'),
];

export default function queues({ range }) {
  let all, history;
  let filter = '';
  const narrow = ({ target }) => {
    filter = target.value.toLowerCase();
    redraw();
  };
  const list = () => {
    const shown = all.queues.filter(({ name }) => name.toLowerCase().includes(filter));
    return card(plural(all.queues.length, 'queue'),
      shown.length > 0 ? table(columns, shown, ({ name }) => name) : empty('search', 'No queue has such a name'),
      searchField('filter', 'Filter by name', '', { oninput: narrow }));
  };
  return {
    title: 'Queues',
    async load(signal) {
      [all, history] = await Promise.all([get('queues', {}, signal), get('charts', { range }, signal)]);
    },
    draw: () => [
      heading({ title: 'Queues', actions: all.queues.length > 0 && rangePicker(range) }),
      all.left_out > 0 && notice('warning', `${plural(all.left_out, 'more queue')} are neither listed nor charted.`, 'Open one by its address: #/queue?queue=NAME'),
      all.queues.length > 0
        ? [chartRow(history), list()]
        : card(null, empty('queues', 'No queues yet', 'A queue appears here with its first job:', h('code', `holdfast add mail --data '{"to":"a@example.com"}'`))),
    ],
  };
}
