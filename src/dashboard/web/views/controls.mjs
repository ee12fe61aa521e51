import { get, post } from '../api.mjs';
import { ask, change } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, duration, sentence } from '../format.mjs';
import { action, badge, card, empty, heading, table, when } from '../parts.mjs';
import { href } from '../router.mjs';
import { askToForceBreaker, askToLimitRate, askToLowerConcurrency, breakerBadge } from './steering.mjs';

function askToReconcile(reconcilers) {
  const fields = [{ label: 'Dependency', name: 'dependency', choices: Object.fromEntries(reconcilers.map((name) => [name, name])) }];
  ask({ title: 'Start reconciliation', text: 'It runs as a job, whose log tells what it changed.', fields, verb: 'Start' }, async (values) => {
    location.hash = href('job', await post('controls/reconcile', values));
    return `Started the reconciliation of ${values.dependency}.`;
  });
}

function offers(reconcilers) {
  const offer = (title, text, control) => h('section.card.offer', h('h2', title), h('p.muted', text), control);
  const opener = (text, open) => action(text, () => open(), { style: 'small' });
  return h('div.offers',
    offer('Circuit breaker', 'Stop all calls to a dependency, or keep its breaker from opening.', opener('Force a breaker', askToForceBreaker)),
    offer('Emergency rate limit', 'Ease the load on a dependency that is struggling.', opener('Set a rate limit', askToLimitRate)),
    offer('Concurrency', 'Make each worker of a queue hold fewer jobs.', opener('Lower concurrency', askToLowerConcurrency)),
    offer('Reconciliation', 'Ask a dependency now about calls whose outcome is unknown.',
      reconcilers.length > 0 ? opener('Reconcile now', () => askToReconcile(reconcilers)) : h('span.faint', 'No reconciler is set up.')));
}

function inForce({ breakers, rates, concurrency }) {
  const rows = [
    ...breakers.map(({ dependency, tenant, state }) => ({
      target: [h('span.name', dependency), tenant && h('span.muted', ` for ${tenant}`)],
      kind: 'Circuit breaker',
      setting: breakerBadge(state),
      lift: ['breaker', { dependency, tenant, state: 'off' }],
    })),
    ...rates.map(({ dependency, max, window_ms: window }) => ({
      target: h('span.name', dependency),
      kind: 'Rate limit',
      setting: badge('warning', `${count(max)} per ${duration(window)}`),
      lift: ['rate', { dependency, max: 'off' }],
    })),
    ...concurrency.map(({ queue, process, max }) => ({
      target: [h('span.muted', queue ? 'Workers of ' : 'Process '), h('span.name', queue ?? process)],
      kind: 'Concurrency',
      setting: badge('warning', `${count(max)} at once`),
      lift: ['concurrency', { queue, process, max: 'off' }],
    })),
  ];
  const lift = ([control, body]) => change(() => post(`controls/${control}`, body).then(() => 'Lifted the control.'));
  const columns = [
    { title: 'Applies to', style: 'wide', cell: (row) => row.target },
    { title: 'Control', cell: (row) => row.kind },
    { title: 'Setting', cell: (row) => row.setting },
    { title: '', style: 'number', cell: (row) => action('Lift', () => lift(row.lift), { style: 'small' }) },
  ];
  return card('In force', rows.length > 0 ? table(columns, rows, (row) => JSON.stringify(row.lift)) : empty('done', 'Nothing is overridden'));
}

const logColumns = [
  { title: 'Change', style: 'wide fill', cell: ({ text }) => h('span.prose', sentence(text)) },
  { title: 'By', cell: ({ actor }) => h('span.clip', actor) },
  { title: 'When', style: 'number', cell: ({ time }) => when(time) },
];

export default function controls() {
  let state, reconcilers;
  return {
    title: 'Controls',
    async load(signal) {
      ({ controls: state, reconcilers } = await get('controls', {}, signal));
    },
    draw: () => [
      heading({ title: 'Controls', about: 'Running processes follow these within a second, without a restart.' }),
      offers(reconcilers),
      inForce(state),
      state.changes.length > 0 && card('Latest changes', table(logColumns, state.changes.toReversed(), ({ time, text }) => `${time} ${text}`)),
    ],
  };
}
