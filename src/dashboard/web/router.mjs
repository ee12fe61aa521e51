// Shows the view that the address names, and keeps it fresh.
//
// A view is a function from the address's parameters to { title, load(signal), draw() }. `load` fetches, and may
// return `soon` to be called again at once; `draw` builds the page from what was fetched.

import { queryOf } from './api.mjs';
import { h, show } from './dom.mjs';
import { sentence } from './format.mjs';
import { card, empty, form, notice, searchField } from './parts.mjs';

export const soon = Symbol('soon');
const refreshInterval = 2000;
const main = document.getElementById('view');
let current;

export function href(page, parameters) {
  const query = queryOf(parameters);
  return `#/${page}${query && '?'}${query}`;
}

export function address() {
  const [, page = '', query = ''] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** A link to this page with some parameters changed. */
export const hrefWith = (changes) => href(address().page, { ...address().parameters, ...changes });

/** The links under a page that began `after` a cursor, and is followed by `next`. */
export function pager(after, next, summary) {
  const link = (text, cursor) => h('a.button.small', { href: hrefWith({ after: cursor }) }, text);
  return (after || next || summary) && h('div.card-foot', h('div', summary), h('div.row', after && link('First page', null), next && link('Next page', next)));
}

/** Narrows this page to one tenant. */
export function tenantFilter(tenant) {
  const narrow = (name) => (location.hash = hrefWith({ tenant: name || null, after: null }));
  return form('form', (values) => narrow(values.tenant), searchField('tenant', 'Find a tenant', tenant, { oninput: ({ target }) => target.value || narrow() }));
}

function failure(error) {
  return error.status === 404
    ? empty('search', 'Not found', sentence(error.message), h('a.button', { href: href('') }, 'All queues'))
    : empty('alert', 'This page could not be loaded', sentence(error.message), error.status !== 400 && 'It is tried again every few seconds.');
}

export function redraw() {
  if (!current || current.waiting) return;
  const { view, loaded, error } = current;
  if (loaded && error?.status !== 404) {
    show(main, error && notice('warning', 'This page is out of date.', sentence(error.message)), h('div.page', { key: 'page' }, view.draw()));
  } else {
    show(main, error ? card(null, failure(error)) : h('div.loading', { role: 'progressbar', 'aria-label': 'Loading' }));
  }
}

/** Loads the view again now. */
export async function refresh() {
  const visit = current;
  if (!visit) return;
  clearTimeout(visit.timer);
  visit.loading?.abort();
  const { signal } = (visit.loading = new AbortController());
  const start = performance.now();
  let pace;
  try {
    pace = await visit.view.load(signal);
    Object.assign(visit, { loaded: true, error: undefined });
  } catch (error) {
    if (!signal.aborted) visit.error = error;
  }
  if (signal.aborted) return;
  main.ariaBusy = 'false';
  visit.waiting = false;
  redraw();
  // A page that is costly to load is loaded less often.
  const rest = Math.max(refreshInterval, visit.error ? 0 : Math.min(10 * (performance.now() - start), 20_000));
  visit.timer = setTimeout(() => document.hidden || refresh(), pace === soon ? 0 : rest);
}

export function leave() {
  clearTimeout(current?.timer);
  current?.loading?.abort();
  current = undefined;
}

export function enter(view) {
  const { page, parameters } = address();
  const place = JSON.stringify([page, parameters.queue, parameters.id]);
  // With only a filter changed, the old page stays until the new one has loaded, and focus stays where it is.
  const moved = current?.place !== place;
  const first = !current;
  leave();
  current = { view, place, waiting: !moved };
  document.title = `${view.title} · Holdfast`;
  main.ariaBusy = 'true';
  if (moved) {
    redraw();
    scrollTo(0, 0);
    if (!first) main.focus({ preventScroll: true });
  }
  refresh();
}

document.addEventListener('visibilitychange', () => document.hidden || refresh());
