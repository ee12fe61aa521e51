import { get } from '../api.mjs';
import { h } from '../dom.mjs';
import { count, duration, sum } from '../format.mjs';
import { action, badge, card, empty, figure, heading, meter, none, table, when } from '../parts.mjs';
import { href } from '../router.mjs';
import { askToForceBreaker, askToLowerConcurrency, breakerBadge } from './steering.mjs';

const healths = { stuck: ['bad', 'Stuck'], not_ready: ['warning', 'Not ready'], ready: ['good', 'Ready'] };
const workOf = (process) => process.workers.flatMap((worker) => worker.queues);
const total = (process, name) => sum(workOf(process), (work) => work[name]);

function slots({ workers }) {
  const [held, allowed, own] = ['held', 'slots', 'concurrency'].map((name) => sum(workers, (worker) => worker[name]));
  return workers.length === 0
    ? none()
    : h('div.gauge', h('div.row', `${count(held)} of ${count(allowed)}`, allowed < own && badge('warning', `Was ${count(own)}`)), meter(held, allowed));
}

function identity(process) {
  const queues = [...new Set(workOf(process).map(({ queue }) => queue))];
  return h('div.stack',
    h('div.row', h('span.name', process.name), badge(...healths[process.health]),
      queues.map((queue) => h('a.chip', { href: href('queue', { queue }) }, h('span.clip', queue)))),
    h('span.muted.prose', `${process.host}, pid ${process.pid}`),
    process.reason && h('span.error.prose', process.reason));
}

const processColumns = [
  { title: 'Process', style: 'wide', cell: identity },
  { title: 'Busy', cell: slots },
  { title: 'Completed', style: 'number', cell: (process) => figure(total(process, 'completed')) },
  { title: 'Failed', style: 'number', cell: (process) => figure(total(process, 'failed')) },
  { title: 'Mean run', style: 'number minor', cell: (process) => (total(process, 'runs') > 0 ? duration(total(process, 'run_time_ms') / total(process, 'runs')) : none()) },
  { title: 'Started', style: 'number minor', cell: (process) => when(process.started_at) },
  { title: '', style: 'number', cell: ({ id, workers }) => workers.length > 0 && action('Lower', () => askToLowerConcurrency(id), { style: 'small' }) },
];

/** One row for each breaker and state, with the processes in which it has that state. Closed ones come last. */
function breakersOf(processes) {
  const rows = new Map();
  for (const process of processes) {
    for (const breaker of process.breakers) {
      const key = JSON.stringify([breaker.state === 'closed', breaker.dependency, breaker.tenant, breaker.state]);
      rows.set(key, { ...breaker, key, where: [...(rows.get(key)?.where ?? []), `${process.host}, pid ${process.pid}`] });
    }
  }
  return [...rows.keys()].sort().map((key) => rows.get(key));
}

const breakerColumns = [
  { title: 'Dependency', style: 'wide', cell: ({ dependency, state }) => h('div.row', h('span.name', dependency), breakerBadge(state)) },
  { title: 'Tenant', cell: ({ tenant }) => (tenant ? h('a.plain.clip', { href: href('tenants', { tenant }) }, tenant) : none()) },
  { title: 'In', cell: ({ where }) => h('span', { title: where.join('\n') }, where.length === 1 ? where[0] : `${where.length} processes`) },
  { title: '', style: 'number', cell: (breaker) => action('Force', () => askToForceBreaker(breaker), { style: 'small' }) },
];

export default function workers() {
  let processes;
  return {
    title: 'Workers',
    async load(signal) {
      const all = (await get('workers', {}, signal)).processes;
      // The dashboard's own process reports too, and is of interest only when it is unwell.
      processes = all.filter((process) => process.name !== 'holdfast serve' || process.health !== 'ready');
    },
    draw() {
      const breakers = breakersOf(processes);
      const nobody = empty('workers', 'No workers are running', 'A program of your own appears here once it has an ops::Monitor. So does:', h('code', 'holdfast work mail -- ./send-mail'));
      return [
        heading({ title: 'Workers', about: 'The processes that have been heard from in the last 30 seconds.' }),
        card(null, processes.length > 0 ? table(processColumns, processes, ({ id }) => id) : nobody),
        breakers.length > 0 && card('Circuit breakers', table(breakerColumns, breakers, ({ key }) => key)),
      ];
    },
  };
}
