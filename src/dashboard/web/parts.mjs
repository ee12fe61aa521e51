// The pieces that pages are made of.

import { session } from './api.mjs';
import { h } from './dom.mjs';
import { count, dateAndTime, relative } from './format.mjs';
import { icon } from './icons.mjs';

export const states = {
  waiting: 'Waiting',
  active: 'Active',
  delayed: 'Delayed',
  'waiting-children': 'Awaiting children',
  completed: 'Completed',
  failed: 'Failed',
};

/** `tone` is a job's state, or good, warning, bad or plain. */
export const badge = (tone, text = states[tone]) => h('span.badge', { 'data-tone': tone }, text);
export const none = () => h('span.faint', '–');
export const figure = (number) => (number === 0 ? h('span.faint', '0') : count(number));
export const when = (time) => (time ? h('time', { title: dateAndTime(time) }, relative(time)) : none());

/** `trail` is a list of [text, link] that leads here. */
export function heading({ trail = [], title, tags, about, actions }) {
  return h('div.heading',
    h('div',
      trail.length > 0 && h('nav.trail', { 'aria-label': 'Breadcrumb' }, trail.map(([text, link]) => h('a', { href: link }, text))),
      h('div.row', h('h1', title), tags),
      about && h('p.muted', about)),
    h('div.row', actions));
}

export function card(title, body, actions) {
  return h('section.card', title && h('div.card-head', h('h2', title), h('div.row', actions)), body);
}

export const empty = (symbol, title, ...lines) => h('div.empty', icon(symbol), h('h2', title), lines.map((line) => line && h('p', line)));
export const notice = (tone, title, ...text) => h('div.notice', { 'data-tone': tone }, icon('alert'), h('p', h('strong', title), ' ', text));

export function button(text, onclick, { symbol, style = '', ...attributes } = {}) {
  return h('button', { type: 'button', class: `button ${style}`, onclick, ...attributes }, symbol && icon(symbol), text);
}

/** A button that changes the store. A read-only dashboard has none. */
export const action = (text, onclick, options) => !session.read_only && button(text, onclick, { key: text, ...options });

/**
 * Each column is { title, cell(row), style }, where style may hold `number`, `tight`, `wide` (and `fill`, to take all
 * spare room), `lead` for what names the row, and `minor` for what a phone leaves out.
 */
export function table(columns, rows, keyOf) {
  const shown = columns.filter(Boolean);
  const labelOf = ({ title }) => (typeof title === 'string' ? title : undefined);
  return h('div.table',
    h('table',
      h('thead', h('tr', shown.map(({ title, style }) => h('th', { scope: 'col', class: style }, title)))),
      h('tbody', rows.map((row) =>
        h('tr', { key: keyOf(row) }, shown.map((column) => h('td', { class: column.style, 'data-label': labelOf(column) }, column.cell(row))))))));
}

/** Each fact is [name, value]; one with no value is left out. */
export function facts(pairs) {
  return h('dl.facts', pairs.map(([name, value]) => (value || value === 0) && h('div', h('dt', name), h('dd', value))));
}

export function meter(part, whole, tone = 'active') {
  const percent = whole > 0 ? Math.min((100 * part) / whole, 100) : 0;
  return h('span.meter', { 'data-tone': tone, 'aria-hidden': 'true' }, h('span', { style: { width: `${percent}%` } }));
}

/** `onsubmit` gets the fields' values by name. */
export function form(selector, onsubmit, ...content) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit(Object.fromEntries(new FormData(event.target)));
  };
  return h(selector, { onsubmit: submit }, content);
}

export function searchField(name, placeholder, value, attributes) {
  const field = h('input', { type: 'search', name, placeholder, 'aria-label': placeholder, value: value ?? '', autocomplete: 'off', ...attributes });
  return h('label.search', icon('search'), field);
}
