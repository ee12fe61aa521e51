// Retrying, cancelling and removing jobs.

import { post } from '../api.mjs';
import { ask, change } from '../changes.mjs';
import { plural } from '../format.mjs';
import { action } from '../parts.mjs';

const repairs = [
  { verb: 'Retry', past: 'Retried', style: 'primary', fits: (state) => state === 'failed' },
  {
    verb: 'Cancel',
    past: 'Cancelled',
    warning: 'A cancelled job fails, with its unfinished children. One that is running is told to stop.',
    fits: (state) => state !== 'failed' && state !== 'completed',
  },
  {
    verb: 'Remove',
    past: 'Removed',
    warning: 'A removed job is deleted with its logs and its unfinished children. This cannot be undone.',
    fits: (state) => state !== 'active',
  },
];

/** The buttons that suit jobs in `state`. `onDone` gets the verb once the store has answered. */
export function repairButtons({ queue, state, ids, style = '', onDone }) {
  const jobs = ids.length === 1 ? `job ${ids[0]}` : plural(ids.length, 'job');
  return repairs.filter(({ fits }) => fits(state)).map((repair) => {
    const { verb, past, warning } = repair;
    const work = async () => {
      const { done, refused } = await post(`jobs/${verb.toLowerCase()}`, { queue, ids });
      if (done > 0) onDone?.(verb);
      if (refused.length > 0) throw new Error(`${past} ${plural(done, 'job')} of ${ids.length}: ${refused[0].error}.`);
      return `${past} ${jobs}.`;
    };
    const question = { title: `${verb} ${jobs}?`, text: warning, verb: `${verb} ${ids.length === 1 ? 'job' : jobs}`, danger: true };
    return action(verb, () => (warning ? ask(question, work) : change(work)), { symbol: verb.toLowerCase(), style: `${style} ${repair.style ?? ''}` });
  });
}
