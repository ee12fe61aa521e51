import { get, post } from '../api.mjs';
import { ask } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, plural, sum } from '../format.mjs';
import { action, badge, button, card, empty, heading, meter, notice, when } from '../parts.mjs';
import { href, hrefWith, redraw, refresh, soon, tenantFilter } from '../router.mjs';
import { Scan } from '../scan.mjs';

/** Adds up the groups of all pages, largest first. Pages come newest first. */
function groupsOf(scan) {
  const groups = new Map();
  for (const part of scan.pages.flatMap((page) => page.groups)) {
    const group = groups.get(part.reason) ?? { ...part, count: 0, tenants: new Map() };
    groups.set(part.reason, Object.assign(group, { count: group.count + part.count, oldest_at: part.oldest_at }));
    part.tenants.forEach((one) => group.tenants.set(one.tenant, (group.tenants.get(one.tenant) ?? 0) + one.count));
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}

function askToRetry(which, onDone) {
  const { queue, tenant, reason } = which;
  const text = [
    h('p', `Every failed job in ${queue}${tenant ? ` of the tenant ${tenant}` : ''} runs again with its full attempts${reason === undefined ? '.' : ', if this is its reason:'}`),
    reason !== undefined && h('pre.code', reason),
  ];
  ask({ title: 'Retry these dead letters?', text, verb: 'Retry all' }, async (_, { report, isOpen }) => {
    let done = 0;
    let page = {};
    try {
      do {
        page = await post('dead-letters/retry', { ...which, after: page.next });
        done += page.done;
        report(`Retried ${count(done)} so far. Closing this stops it.`);
      } while (page.next !== null && isOpen());
    } finally {
      onDone();
    }
    return `${page.next === null ? 'Retried' : 'Stopped after'} ${plural(done, 'job')}.`;
  });
}

function tenantChips(tenants) {
  const largest = [...tenants].sort((a, b) => b[1] - a[1]);
  const chip = ([tenant, jobs]) => h('a.chip', { href: hrefWith({ tenant }) }, h('span.clip', tenant), h('span.muted', count(jobs)));
  return [largest.slice(0, 4).map(chip), largest.length > 4 && h('span', `and ${count(largest.length - 4)} more`)];
}

export default function deadLetters({ tenant }) {
  let failing, leftOut;
  const scans = new Map();
  const shownIn = new Map();
  const retryButton = (text, queue, reason) =>
    action(text, () => askToRetry({ queue, tenant, reason }, () => scans.delete(queue)), { symbol: 'retry', style: 'small' });

  function groupRow(queue, group, all) {
    const { reason } = group;
    return h('li', { key: reason },
      h('div.share', h('strong', count(group.count)), meter(group.count, all, 'failed')),
      h('div.reason',
        h('a.plain', { href: href('queue', { queue, state: 'failed', tenant, reason }) }, h('pre', reason || '(no reason)')),
        h('div.row.muted',
          h('a', { href: href('job', { queue, id: group.newest_id }) }, 'Latest ', when(group.newest_at)),
          group.count > 1 && h('span', 'First ', when(group.oldest_at)),
          tenantChips(group.tenants))),
      retryButton('Retry', queue, reason));
  }

  function queueCard({ name, counts }) {
    const scan = scans.get(name);
    const groups = scan ? groupsOf(scan) : [];
    if (groups.length === 0) return false;
    const shown = shownIn.get(name) ?? 10;
    const all = sum(groups, (group) => group.count);
    const showMore = () => {
      shownIn.set(name, shown + 50);
      redraw();
    };
    const again = () => {
      scans.delete(name);
      refresh();
    };
    const changed = counts.failed !== scan.counted;
    const title = h('div.row', h('a.plain', { href: href('queue', { queue: name, state: 'failed', tenant }) }, name), badge('failed', `${count(all)}${scan.finished ? '' : ' so far'}`));
    return h('div', { key: name }, card(title, [
      h('ul.groups', groups.slice(0, shown).map((group) => groupRow(name, group, all))),
      (scan.pages.length > 1 || !scan.finished || groups.length > shown) && h('div.card-foot', scan.status('dead letter'), h('div.row',
        groups.length > shown && button(`Show more of ${count(groups.length)} reasons`, showMore, { style: 'small' }),
        changed && button('They have changed: look again', again, { style: 'small' }))),
    ], retryButton('Retry all', name)));
  }

  // What took one request is cheap enough to keep live.
  const isDue = ({ name, counts }) => {
    const scan = scans.get(name);
    return !scan || scan.running || (scan.pages.length === 1 && scan.counted !== counts.failed);
  };

  return {
    title: 'Dead letters',
    async load(signal) {
      const all = await get('queues', {}, signal);
      [failing, leftOut] = [all.queues.filter(({ counts }) => counts.failed > 0), all.left_out];
      // Every queue gets its first look before any gets a second.
      const due = failing.find(({ name }) => !scans.has(name)) ?? failing.find(isDue);
      if (!due) return undefined;
      const scan = scans.get(due.name)?.running ? scans.get(due.name) : new Scan('dead-letters', { queue: due.name, tenant });
      await scan.step(signal);
      scan.counted ??= due.counts.failed;
      scans.set(due.name, scan);
      return failing.some(isDue) ? soon : undefined;
    },
    draw() {
      const cards = failing.map(queueCard).filter(Boolean);
      const nothing = failing.some(isDue)
        ? empty('search', 'Looking…')
        : empty('done', tenant ? `${tenant} has no dead letters` : 'No dead letters', 'A job that fails for good waits here until you retry or remove it.');
      return [
        heading({
          title: 'Dead letters',
          about: 'Jobs that failed for good, by reason. # stands for an id or a number.',
          actions: tenantFilter(tenant),
        }),
        leftOut > 0 && notice('warning', `${plural(leftOut, 'more queue')} were not looked at.`),
        cards.length > 0 ? cards : card(null, nothing),
      ];
    },
  };
}
