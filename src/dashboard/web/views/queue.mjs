import { get, post } from '../api.mjs';
import { ask, change } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count } from '../format.mjs';
import { action, card, heading, states } from '../parts.mjs';
import { href, hrefWith } from '../router.mjs';
import { chartRow, rangePicker } from './charts.mjs';
import { jobList } from './job-list.mjs';
import { queueTags } from './queues.mjs';

function askForLimits(queue, { concurrency, rate, window }) {
  const fields = [
    { label: 'Jobs at once', name: 'concurrency', type: 'number', min: 1, value: concurrency || '', placeholder: 'No limit' },
    { label: 'Jobs started in each window', name: 'rate', type: 'number', min: 1, value: rate || '', placeholder: 'No limit' },
    { label: 'Window', name: 'window', value: window, required: true, hint: 'Such as 1s or 5m.' },
  ];
  ask({ title: `Limit ${queue}`, text: 'These hold for all workers together, from their next claim.', fields, verb: 'Set limits' }, async (values) => {
    await post('queue/limit', { queue, concurrency: values.concurrency || 0, rate: values.rate || 0, window: values.window });
    return `Set the limits of ${queue}.`;
  });
}

function pauseButton(queue, paused) {
  const toggle = async () => {
    await post(paused ? 'queue/resume' : 'queue/pause', { queue });
    return paused ? `Resumed ${queue}.` : `Paused ${queue}. Running jobs will finish.`;
  };
  return action(paused ? 'Resume' : 'Pause', () => change(toggle), { symbol: paused ? 'play' : 'pause', style: paused ? 'primary' : '' });
}

/** The counts are the whole queue's, so they are left out for one tenant. */
function tabs(counts, chosen, filtered) {
  const tab = ([state, name]) =>
    h('a', { href: hrefWith({ state, after: null, reason: null }), 'aria-current': state === chosen && 'true', 'data-tone': state },
      name, !filtered && h('span.count', { class: counts[state] === 0 && 'zero' }, count(counts[state])));
  return h('nav.tabs', { 'aria-label': 'States' }, Object.entries(states).map(tab));
}

export default function queueView(parameters) {
  const { queue, range } = parameters;
  let status, history, list;
  let { state } = parameters;
  return {
    title: queue,
    async load(signal) {
      [status, history] = await Promise.all([get('queue', { queue }, signal), get('charts', { queue, range }, signal)]);
      if (!state) {
        // The address names the state, so that a shared link shows the same jobs.
        state = ['waiting', 'failed', 'completed', ...Object.keys(states)].find((name) => status.counts[name] > 0) ?? 'waiting';
        window.history.replaceState(null, '', hrefWith({ state }));
      }
      list ??= jobList({ ...parameters, state });
      return list.load(signal);
    },
    draw: () => [
      heading({
        trail: [['Queues', href('')]],
        title: queue,
        tags: queueTags(status),
        actions: [rangePicker(range), action('Limits', () => askForLimits(queue, status), { symbol: 'controls' }), pauseButton(queue, status.paused)],
      }),
      chartRow(history),
      card(null, [tabs(status.counts, state, parameters.tenant), list.draw()]),
    ],
  };
}
