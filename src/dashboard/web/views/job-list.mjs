// One page of a queue's jobs, with its filters and the repairs for those that are selected.

import { session } from '../api.mjs';
import { h } from '../dom.mjs';
import { duration, plural } from '../format.mjs';
import { badge, empty, form, none, searchField, table, when } from '../parts.mjs';
import { href, hrefWith, pager, redraw, refresh, soon } from '../router.mjs';
import { Scan } from '../scan.mjs';
import { repairButtons } from './repairs.mjs';

const pageSize = 50;

const timeColumns = {
  active: ['Started', 'started_at'],
  delayed: ['Due', 'due_at'],
  completed: ['Finished', 'finished_at'],
  failed: ['Failed', 'finished_at'],
};

function columnsFor(queue, state, jobs) {
  const [timeTitle, time] = timeColumns[state] ?? ['Added', 'created_at'];
  const summary = (job) => [job.error && h('div.clip.error', job.error), h('code.clip.muted', job.data)];
  const tenantLink = ({ tenant }) => (tenant ? h('a.plain.clip', { href: hrefWith({ tenant, after: null }) }, tenant) : none());
  const ranFor = (job) => (job.started_at && job.finished_at ? duration(Math.max(job.finished_at - job.started_at, 0)) : none());
  return [
    { title: 'Job', style: 'lead', cell: (job) => h('a.job.clip', { href: href('job', { queue, id: job.id }) }, h('span.name', job.name), ' ', h('span.id', job.id)) },
    { title: state === 'failed' ? 'Error and payload' : 'Payload', style: 'wide fill', cell: summary },
    jobs.some((job) => job.tenant) && { title: 'Tenant', cell: tenantLink },
    { title: 'Attempts', style: 'number minor', cell: (job) => job.attempts_made || none() },
    time === 'finished_at' && { title: 'Ran', style: 'number minor', cell: ranFor },
    { title: timeTitle, style: 'number', cell: (job) => when(job[time]) },
  ];
}

function filters({ search, tenant, reason }, again) {
  const apply = (values) => {
    const link = hrefWith({ search: values.search.trim() || null, tenant: values.tenant || null, after: null });
    if (link === location.hash) again();
    else location.hash = link;
  };
  const applyIfCleared = ({ target }) => target.value || target.form.requestSubmit();
  return form('form.toolbar', apply,
    searchField('search', 'Search ids, names, payloads, errors', search, { oninput: applyIfCleared }),
    h('input.tenant', { type: 'search', name: 'tenant', placeholder: 'Tenant', 'aria-label': 'Tenant', value: tenant ?? '', oninput: applyIfCleared }),
    h('button.button', 'Search'),
    reason !== undefined && h('a.chip', { href: hrefWith({ reason: null, after: null }), title: 'Remove this filter' }, h('span.clip', `Reason: ${reason}`), '×'));
}

export function jobList(parameters) {
  const { queue, state, tenant, search, reason, after } = parameters;
  const searching = search !== undefined || reason !== undefined;
  const selected = new Set();
  let scan;
  let stale = true;
  const jobsOf = ({ pages }) => pages.flatMap((page) => page.jobs);
  const hasRoom = () => jobsOf(scan).length < pageSize;
  const again = () => {
    stale = true;
    refresh();
  };

  function checkbox(label, ids) {
    const checked = ids.every((id) => selected.has(id));
    const toggle = () => {
      ids.forEach((id) => (checked ? selected.delete(id) : selected.add(id)));
      redraw();
    };
    return h('input', { type: 'checkbox', 'aria-label': label, checked, onchange: toggle });
  }

  function selectionBar() {
    const onDone = () => {
      selected.clear();
      stale = true;
    };
    return h('div.selection', { key: 'selection' }, h('strong', `${plural(selected.size, 'job')} selected`),
      h('div.row', repairButtons({ queue, state, ids: [...selected], style: 'small', onDone })));
  }

  function rows(jobs) {
    const choice = !session.read_only && {
      title: checkbox('Select all', jobs.map(({ id }) => id)),
      style: 'tight',
      cell: ({ id }) => checkbox(`Select job ${id}`, [id]),
    };
    return table([choice, ...columnsFor(queue, state, jobs)], jobs, ({ id }) => id);
  }

  function nothing() {
    if (!scan.finished) return empty('search', scan.running ? 'Searching…' : 'No match so far');
    const which = `${after ? 'more ' : ''}${state === 'waiting-children' ? 'waiting parents' : `${state} jobs`}`;
    return searching || tenant ? empty('search', `No ${which} match`) : empty(state === 'failed' ? 'done' : 'queues', `No ${which}`);
  }

  return {
    async load(signal) {
      // A plain page is live, but holds still under a selection. A search is made once.
      if (stale || (!searching && selected.size === 0)) {
        const fresh = new Scan('jobs', { queue, state, tenant, search, reason, after, limit: pageSize });
        await fresh.step(signal);
        [scan, stale] = [fresh, false];
      } else if (searching && scan.running && hasRoom()) {
        await scan.step(signal, { limit: pageSize - jobsOf(scan).length });
      }
      return searching && scan.running && hasRoom() ? soon : undefined;
    },
    draw() {
      const jobs = jobsOf(scan);
      const { exact } = scan.pages[0];
      const order = h('span.muted', plural(jobs.length, 'job'), state === 'completed' || state === 'failed' ? ', newest first' : '');
      return [
        filters(parameters, again),
        exact && h('a.exact', { href: href('job', { queue, id: exact.id }) }, 'This is the id of', h('span.name', exact.name), badge(exact.state)),
        jobs.length > 0 ? rows(jobs) : nothing(),
        pager(after, (!searching || !hasRoom()) && scan.next, searching ? scan.status('job') : jobs.length > 0 && order),
        selected.size > 0 && selectionBar(),
      ];
    },
  };
}
