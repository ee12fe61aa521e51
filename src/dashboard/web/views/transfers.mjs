import { get } from '../api.mjs';
import { h } from '../dom.mjs';
import { count, plural, size } from '../format.mjs';
import { badge, card, empty, heading, meter, when } from '../parts.mjs';
import { href } from '../router.mjs';

const transferStates = { running: ['active', 'Running'], interrupted: ['warning', 'Interrupted'], failed: ['bad', 'Failed'] };
const advice = { interrupted: 'Run the same copy again to go on from here.', failed: 'Run the same copy with --retry-failed to try its dead letters again.' };

// Where one cell stands for several chunks, the first of these that any of them has colours it.
const chunkStates = [['!', 'failed', 'Failed'], ['>', 'active', 'Being copied'], ['.', 'plain', 'Waiting'], ['#', 'completed', 'Done']];
const mostCells = 400;

function chunkMap({ key, size: bytes, chunk_bytes: chunkBytes, chunks }) {
  const each = Math.ceil(chunks.length / mostCells);
  const cells = Array.from({ length: Math.ceil(chunks.length / each) }, (_, index) => {
    const some = chunks.slice(index * each, (index + 1) * each);
    const [, tone, name] = chunkStates.find(([mark]) => some.includes(mark));
    return h('span', { 'data-tone': tone, title: `From ${size(index * each * chunkBytes)}: ${name.toLowerCase()}` });
  });
  const having = (mark) => chunks.split(mark).length - 1;
  const progress = `${count(having('#'))} of ${plural(chunks.length, 'chunk')} done${having('!') > 0 ? `, ${count(having('!'))} failed` : ''}`;
  return h('li', { key },
    h('div.row', h('code.clip', key), h('span.muted', `${size(bytes)} · ${progress}${each > 1 ? ` · ${each} to a cell` : ''}`)),
    h('div.chunks', { role: 'img', 'aria-label': progress }, cells));
}

function transferCard(transfer) {
  const { bytes_done: done, bytes_found: found, in_flight: objects } = transfer;
  const reading = (name, value) => h('div', h('dt', name), h('dd', value));
  const failed = transfer.failed > 0 ? h('a.error', { href: href('dead-letters') }, count(transfer.failed)) : 0;
  return h('div', { key: transfer.id }, card([transfer.source, h('span.muted', ' → '), transfer.destination], [
    h('div.transfer',
      h('dl.readings',
        reading('Progress', [size(done), h('span.muted', ` of ${size(found)}${transfer.listed ? '' : ' so far'}`)]),
        reading('Copied', count(transfer.copied)),
        reading('Skipped', count(transfer.skipped)),
        reading('Pending', count(transfer.pending)),
        reading('Failed', failed)),
      meter(done, found, 'completed'),
      advice[transfer.state] && h('p.muted', advice[transfer.state])),
    objects.length > 0 && h('ul.objects', objects.map(chunkMap)),
    h('div.card-foot',
      h('div.row', transfer.queues.map((queue) => h('a.chip', { href: href('queue', { queue }) }, h('span.clip', queue)))),
      objects.length > 0 && h('div.row.legend', chunkStates.toReversed().map(([, tone, name]) => h('span', { 'data-tone': tone }, name)))),
  ], [h('span.muted', 'Started ', when(transfer.started)), badge(...transferStates[transfer.state])]));
}

export default function transfers() {
  let all;
  return {
    title: 'Transfers',
    async load(signal) {
      all = (await get('transfers', {}, signal)).transfers;
    },
    draw: () => [
      heading({ title: 'Transfers', about: 'Copies that are unfinished, or that left dead letters.' }),
      all.length > 0
        ? all.map(transferCard)
        : card(null, empty('transfers', 'No transfers are under way', 'A copy appears here while it runs on this store:', h('code', 'holdfast copy ./photos s3://backup/photos/'))),
    ],
  };
}
