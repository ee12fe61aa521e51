// The frame around the views: signing in, navigation, the store's health, the theme and the keys.

import { get, hasToken, session, setToken } from './api.mjs';
import { h, show } from './dom.mjs';
import { compact, relative, sentence } from './format.mjs';
import { icon } from './icons.mjs';
import { badge, button, card, empty, notice } from './parts.mjs';
import { address, enter, href, leave, redraw } from './router.mjs';
import controls from './views/controls.mjs';
import deadLetters from './views/dead-letters.mjs';
import job from './views/job.mjs';
import queue from './views/queue.mjs';
import queues from './views/queues.mjs';
import schedules from './views/schedules.mjs';
import signIn from './views/sign-in.mjs';
import tenants from './views/tenants.mjs';
import transfers from './views/transfers.mjs';
import workers from './views/workers.mjs';

const sections = [
  { name: 'Queues', symbol: 'queues', pages: { '': queues, queue, job } },
  { name: 'Dead letters', symbol: 'alert', pages: { 'dead-letters': deadLetters }, alarm: () => session.failed },
  { name: 'Tenants', symbol: 'tenants', pages: { tenants } },
  { name: 'Workers', symbol: 'workers', pages: { workers } },
  { name: 'Schedules', symbol: 'schedules', pages: { schedules } },
  { name: 'Transfers', symbol: 'transfers', pages: { transfers } },
  { name: 'Controls', symbol: 'controls', pages: { controls } },
];
const linkTo = (section) => href(Object.keys(section.pages)[0]);
const currentSection = () => sections.find(({ pages }) => Object.hasOwn(pages, address().page));
const noSuchPage = () => ({ title: 'Not found', load() {}, draw: () => card(null, empty('search', 'There is no such page')) });
const element = (id) => document.getElementById(id);
let unreachable;

function switchTheme() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)').matches;
  // Switching back goes back to following the system.
  if (localStorage.getItem('holdfast-theme')) localStorage.removeItem('holdfast-theme');
  else localStorage.setItem('holdfast-theme', prefersDark ? 'light' : 'dark');
  drawFrame();
}

function trouble() {
  if (unreachable) return notice('bad', unreachable.message, 'What you see may be out of date.');
  const since = session.read_at ? `It last answered ${relative(session.read_at)}.` : '';
  return session.store_error && notice('bad', 'The store is not answering.', `${sentence(session.store_error)}. ${since}`);
}

function drawFrame() {
  document.documentElement.dataset.theme = localStorage.getItem('holdfast-theme') ?? '';
  document.body.classList.toggle('signed-out', !hasToken());
  const tool = (label, symbol, onclick) => button(null, onclick, { symbol, style: 'quiet', title: label, 'aria-label': label });
  const entry = (section, index) =>
    h('a', { href: linkTo(section), 'aria-current': section === currentSection() && 'page', 'aria-keyshortcuts': index + 1 },
      icon(section.symbol), section.name, section.alarm?.() > 0 && h('span.alarm', compact(section.alarm())));
  const isDown = unreachable || session.store_error;
  show(element('sidebar'),
    button('Skip to the content', () => element('view').focus(), { style: 'skip' }),
    h('a.brand', { href: href('') }, h('img', { src: 'icon.svg', alt: '' }), 'Holdfast'),
    h('nav', { 'aria-label': 'Sections' }, sections.map(entry)),
    h('div.tools',
      h('div.row', session.now && h('span.health', { 'data-tone': isDown ? 'bad' : 'good' }, isDown ? 'Offline' : 'Live'),
        session.now && session.read_only && badge('plain', 'Read-only')),
      tool('Switch between light and dark', 'theme', switchTheme),
      tool('Sign out', 'leave', () => signOut(false))));
  show(element('banner'), hasToken() && trouble());
}

async function readSession() {
  if (!hasToken() || document.hidden) return;
  try {
    const { read_only: wasReadOnly } = session;
    Object.assign(session, await get('session', {}, AbortSignal.timeout(5000)));
    session.clockOffset = session.now - Date.now();
    unreachable = undefined;
    if (wasReadOnly !== session.read_only) redraw();
  } catch (error) {
    unreachable = error.status === 401 ? undefined : error;
  }
  drawFrame();
}

function signOut(refused) {
  setToken();
  leave();
  drawFrame();
  document.title = 'Sign in · Holdfast';
  show(element('view'), signIn(refused, (token) => {
    setToken(token);
    route();
  }));
  document.querySelector('.sign-in input').focus();
}

function route() {
  if (location.hash.startsWith('#token=')) {
    const token = new URLSearchParams(location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)).get('token');
    setToken(token);
    history.replaceState(null, '', href(''));
  }
  if (!hasToken()) return signOut(false);
  const { page, parameters } = address();
  document.querySelector('dialog')?.close();
  drawFrame();
  readSession();
  enter((currentSection()?.pages[page] ?? noSuchPage)(parameters));
}

addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest('input:not([type=checkbox]), select, dialog')) return;
  if (/^[1-9]$/.test(event.key) && sections[event.key - 1]) location.hash = linkTo(sections[event.key - 1]);
  const search = event.key === '/' && document.querySelector('input[type=search]');
  if (search) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener('signed-out', () => hasToken() && signOut(true));
addEventListener('hashchange', route);
setInterval(readSession, 2000);
route();
