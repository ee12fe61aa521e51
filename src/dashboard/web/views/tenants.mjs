import { get, post } from '../api.mjs';
import { ask, change } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, duration, sentence } from '../format.mjs';
import { action, badge, card, empty, heading, meter, table } from '../parts.mjs';
import { href, pager, tenantFilter } from '../router.mjs';

const tones = { ok: 'good', probing: 'bad', pinned: 'delayed' };

function stateBadge({ state, cooldown_ms: cooldown }) {
  const text = state === 'cooling down' ? `Cooling down for ${duration(Math.ceil(cooldown / 1000) * 1000)}` : sentence(state);
  return badge(tones[state] ?? 'warning', { ok: 'OK', probing: 'Held by a breaker' }[state] ?? text);
}

/** A limit of zero is none. */
function usage(used, limit, tone) {
  return h('div.gauge', h('span', count(used), limit > 0 && h('span.muted', ` of ${count(limit)}`)), limit > 0 && meter(used, limit, tone));
}

function rate({ rate: now, limits }) {
  const spoken = (text) => text.replace(/\/1([a-z]+)$/, '/$1');
  const ceiling = now !== limits.rate && limits.rate !== '0' && h('span.muted', ` of ${spoken(limits.rate)}`);
  return now === '0' ? h('span.faint', 'No limit') : h('span', spoken(now), ceiling);
}

function askToPin({ name: tenant, limits }) {
  const limit = limits.adaptive.of === 'concurrency' ? 'Jobs at once' : 'Jobs started in each window of its rate';
  const fields = [{ label: limit, name: 'limit', type: 'number', min: 1, required: true }];
  ask({ title: `Pin the limit of ${tenant}`, text: 'It stays there, whatever its tier says and however it is throttled.', fields, verb: 'Pin limit' }, async (values) => {
    await post('tenants/pin', { tenant, ...values });
    return `Pinned the limit of ${tenant}.`;
  });
}

function actions(status) {
  const { name: tenant, paused, pinned, state } = status;
  const call = (text, path, done, body) => action(text, () => change(() => post(path, { tenant, ...body }).then(() => `${done} ${tenant}.`)), { style: 'small' });
  return h('div.row.end',
    state !== 'ok' && state !== 'pinned' && call('Resume', 'tenants/resume', 'Resumed'),
    !paused && call('Pause', 'tenants/pause', 'Paused'),
    pinned ? call('Unpin', 'tenants/pin', 'Freed the limit of', { limit: 'off' }) : action('Pin', () => askToPin(status), { style: 'small' }));
}

function identity(status) {
  return h('div.stack',
    h('div.row', h('a.name', { href: href('tenants', { tenant: status.name }) }, status.name), stateBadge(status)),
    h('span.muted.prose', `Tier ${status.tier}, weight ${status.limits.weight} · `, h('a', { href: href('dead-letters', { tenant: status.name }) }, 'Dead letters')));
}

const columns = [
  { title: 'Tenant', style: 'wide', cell: identity },
  { title: 'Active', cell: ({ active, concurrency }) => usage(active, concurrency, 'active') },
  { title: 'Backlog', cell: ({ backlog, limits }) => usage(backlog, limits.max_backlog, 'waiting') },
  { title: 'Rate', cell: rate },
  { title: '', cell: actions },
];

export default function tenants({ tenant, after }) {
  let page, queues;
  const nothing = () =>
    empty('tenants', after ? 'No more tenants' : 'No tenants yet', 'A tenant appears here with its first job:', h('code', `holdfast add mail --tenant acme --data '{}'`));
  return {
    title: 'Tenants',
    async load(signal) {
      page = await get('tenants', { tenant, after }, signal);
      queues = tenant ? (await get('queues', {}, signal)).queues : [];
    },
    draw: () => [
      heading({ title: 'Tenants', about: 'The limits in force now, across all queues and workers.', actions: tenantFilter(tenant) }),
      card(null, [page.tenants.length > 0 ? table(columns, page.tenants, ({ name }) => name) : nothing(), pager(after, page.next)]),
      queues.length > 0 && card('Its jobs, by queue', h('div.row.padded', queues.map(({ name }) => h('a.chip', { href: href('queue', { queue: name, tenant }) }, h('span.clip', name))))),
    ],
  };
}
