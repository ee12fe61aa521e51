import { get, post } from '../api.mjs';
import { ask } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, now } from '../format.mjs';
import { action, badge, card, empty, heading, table, when } from '../parts.mjs';
import { href, pager } from '../router.mjs';

function askToRemove({ queue, id }) {
  ask({ title: `Remove the schedule ${id}?`, text: 'Its next turn is removed with it. This cannot be undone.', verb: 'Remove schedule', danger: true }, async () => {
    await post('schedules/remove', { queue, id });
    return `Removed the schedule ${id}.`;
  });
}

const columns = [
  { title: 'Schedule', style: 'wide', cell: ({ id, name, data }) => [h('div.name.clip', id), h('code.clip.muted', `${name} ${data}`)] },
  { title: 'Queue', cell: ({ queue }) => h('a.clip', { href: href('queue', { queue }) }, queue) },
  { title: 'Rule', cell: ({ every, cron, tz }) => (cron ? h('div.row', h('code.chip', cron), h('span.muted', tz)) : `Every ${every}`) },
  { title: 'Next turn', cell: ({ next_due: due }) => h('div.row', when(due), due < now() - 5000 && badge('warning', 'Overdue')) },
  { title: 'Turns', style: 'number minor', cell: ({ turns, limit }) => (limit > 0 ? `${count(turns)} of ${count(limit)}` : count(turns)) },
  { title: '', style: 'number', cell: (schedule) => action('Remove', () => askToRemove(schedule), { style: 'small' }) },
];

export default function schedules({ after }) {
  let page;
  const nothing = () =>
    empty('schedules', page.next === null && !after ? 'No schedules' : 'None on this page', 'A schedule adds a job at each turn:',
      h('code', `holdfast schedule reports nightly --cron '0 3 * * *'`));
  return {
    title: 'Schedules',
    async load(signal) {
      page = await get('schedules', { after }, signal);
    },
    draw: () => [
      heading({ title: 'Schedules', about: 'A turn is overdue while no worker has claimed it.' }),
      card(null, [page.schedules.length > 0 ? table(columns, page.schedules, ({ queue, id }) => `${queue}:${id}`) : nothing(), pager(after, page.next)]),
    ],
  };
}
