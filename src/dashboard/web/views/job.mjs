import { get, getText } from '../api.mjs';
import { change } from '../changes.mjs';
import { h } from '../dom.mjs';
import { count, dateAndTime, duration, plural, size } from '../format.mjs';
import { jsonBlock } from '../json.mjs';
import { badge, button, card, facts, heading, meter, when } from '../parts.mjs';
import { href, hrefWith } from '../router.mjs';
import { flowTree } from './flow.mjs';
import { repairButtons } from './repairs.mjs';

const shownBytes = 256 * 1024;
const logPage = 200;

async function download(queue, id) {
  const link = URL.createObjectURL(new Blob([await getText('job', { queue, id })], { type: 'application/json' }));
  h('a', { href: link, download: `${queue}-${id}.json` }).click();
  URL.revokeObjectURL(link);
  return 'Saved the job as JSON.';
}

function valueCard(title, text, bytes) {
  const extent = bytes > shownBytes ? `The first ${size(shownBytes)} of ${size(bytes)}. The download has it all.` : size(bytes);
  return text !== null && card(title, jsonBlock(text), h('span.muted', extent));
}

function failures(job) {
  const item = (reason, index) => h('li', badge('failed', index === 0 ? 'Latest' : 'Earlier'), h('pre', reason));
  const addsNothing = job.failures.length === 0 || (job.failures.length === 1 && job.failures[0] === job.error);
  return !addsNothing && card('Failed attempts', h('ol.failures', job.failures.toReversed().map(item)),
    job.failures.length === 10 && h('span.muted', 'The last ten are kept.'));
}

function logs({ logs: lines, logs_from: from, log_lines: total }) {
  const page = (text, start) => h('a.button.small', { href: hrefWith({ logs_from: start }) }, text);
  const line = (text, index) => h('li', h('span.faint', from + index + 1), h('pre', text));
  return total > 0 && card('Log', h('ol.log', { tabindex: 0 }, lines.map(line)), [
    h('span.muted', lines.length < total ? `Lines ${count(from + 1)} to ${count(from + lines.length)} of ${count(total)}` : plural(total, 'line')),
    from > 0 && page('Earlier', Math.max(from - logPage, 0)),
    from + lines.length < total && page('Later', from + 2 * logPage < total ? from + logPage : null),
  ]);
}

function details(queue, job) {
  const moment = (time) => time && [when(time), h('small.muted', dateAndTime(time))];
  const percent = Number(job.progress ?? NaN);
  return card('Details', facts([
    ['Tenant', job.tenant && h('a', { href: href('queue', { queue, state: job.state, tenant: job.tenant }) }, job.tenant)],
    ['Attempts', [`${job.attempts_made} made`, h('small.muted', `Its limit is ${job.opts?.attempts || 1}`)]],
    ['Crashes', job.crashes || null],
    ['Progress', percent >= 0 && percent <= 100 ? [`${percent}%`, meter(percent, 100)] : job.progress && h('code', job.progress)],
    ['Parent', job.parent && h('a.clip', { href: href('job', job.parent) }, `${job.parent.queue} / ${job.parent.id}`)],
    ['Added', moment(job.created_at)],
    ['Due', moment(job.due_at)],
    ['Started', moment(job.started_at)],
    ['Finished', moment(job.finished_at)],
    ['Ran for', job.started_at && job.finished_at && duration(Math.max(job.finished_at - job.started_at, 0))],
  ]));
}

export default function jobView({ queue, id, logs_from }) {
  let job;
  const flow = flowTree({ queue, id });
  const inFlow = () => job.parent !== null || job.has_children;
  const listLink = () => href('queue', { queue, state: job.state });
  return {
    title: `${queue} / ${id}`,
    async load(signal) {
      const fresh = await get('job', { queue, id, logs_from, text: true }, signal);
      if (fresh.parent !== null || fresh.has_children) await flow.load(signal);
      job = fresh;
    },
    draw: () => [
      heading({
        trail: [['Queues', href('')], [queue, listLink()]],
        title: [job.name, ' ', h('span.id', job.id)],
        tags: badge(job.state),
        actions: [
          repairButtons({ queue, state: job.state, ids: [id], onDone: (verb) => verb === 'Remove' && location.replace(listLink()) }),
          button('Download', () => change(() => download(queue, id)), { symbol: 'download', key: 'download' }),
        ],
      }),
      job.error !== null && h('section.card.fault', { key: 'error' }, h('h2', job.state === 'failed' ? 'Why it failed' : 'Why its last attempt failed'), h('pre', job.error)),
      h('div.columns', { key: 'columns' },
        h('div.page',
          inFlow() && flow.draw(),
          valueCard('Payload', job.data, job.data_bytes),
          valueCard('Result', job.result, job.result_bytes),
          job.checkpoint !== null && card('Checkpoint', h('pre.code', { tabindex: 0 }, job.checkpoint)),
          failures(job),
          logs(job)),
        h('div.page', details(queue, job), Object.keys(job.opts ?? {}).length > 0 && card('Options', jsonBlock(JSON.stringify(job.opts))))),
    ],
  };
}
