// The tree of the flow that a job belongs to, with the failed children that block it marked.

import { get } from '../api.mjs';
import { change } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, plural } from '../format.mjs';
import { badge, button, card } from '../parts.mjs';
import { href, redraw } from '../router.mjs';
import { repairButtons } from './repairs.mjs';

const firstShown = 12;
const keyOf = ({ queue, id }) => `${queue}:${id}`;
const blockers = (node) => (node.blocks ? [node] : node.children.filter((child) => child.needed).flatMap(blockers));
const isPartial = (node) => node.next?.startsWith('p') || node.children.some((child) => child.needed && child.state === 'waiting-children' && isPartial(child));

export function flowTree(job) {
  let root;
  // Once more has been read by hand the tree holds still, as a refresh would drop that.
  let extended = false;
  const shownUnder = new Map();

  async function readMore(node) {
    const { flow } = await get('flow', { queue: node.queue, id: node.id, after: node.next });
    const known = new Set(node.children.map(keyOf));
    node.children = [...node.children, ...flow.children.filter((child) => !known.has(keyOf(child)))].sort((a, b) => b.blocks - a.blocks);
    node.next = flow.next;
    extended = true;
    return `Read ${plural(flow.children.length, 'more child', 'more children')}.`;
  }

  function more(node, shown) {
    const hidden = node.children.length - shown;
    const showMore = () => {
      shownUnder.set(keyOf(node), shown + 100);
      redraw();
    };
    return h('li', h('div.node',
      hidden > 0 && button(`Show ${count(Math.min(hidden, 100))} more of ${count(node.children.length)}`, showMore, { style: 'small' }),
      node.next !== null && button('Read further children', () => change(() => readMore(node)), { style: 'small' })));
  }

  function branch(node) {
    const shown = shownUnder.get(keyOf(node)) ?? firstShown;
    const unread = node.next !== null && (node.children.length > 0 || node.state === 'waiting-children');
    const hasMore = node.children.length > shown || unread;
    const label = [h('span.name', node.name), ' ', h('span.id', node.queue === job.queue ? node.id : `${node.queue} / ${node.id}`)];
    const retry = node.blocks && repairButtons({ ...node, ids: [node.id], style: 'small', onDone: () => (extended = false) })[0];
    return h('li', { key: keyOf(node) },
      h('div.node', { class: node.blocks && 'blocks', 'aria-current': keyOf(node) === keyOf(job) && 'true' },
        node.state ? [badge(node.state), h('a.job.clip', { href: href('job', { queue: node.queue, id: node.id }) }, label)] : [badge('plain', 'Removed'), label],
        retry,
        node.state === 'failed' && h('div.clip.error', node.blocks && h('strong', 'Blocks its parent: '), node.error)),
      (node.children.length > 0 || hasMore) && h('ul', node.children.slice(0, shown).map(branch), hasMore && more(node, shown)));
  }

  function verdict() {
    const blocking = blockers(root).length;
    if (blocking > 0) return badge('bad', `Blocked by ${isPartial(root) ? 'at least ' : ''}${plural(blocking, 'failed job')}`);
    return isPartial(root) && h('span.muted', 'Only a part has been read.');
  }

  return {
    async load(signal) {
      if (!extended) root = (await get('flow', { ...job, root: true }, signal)).flow;
    },
    draw: () => card('Flow', h('ul.flow', branch(root)), [extended && h('span.muted', 'Not live'), verdict()]),
  };
}
