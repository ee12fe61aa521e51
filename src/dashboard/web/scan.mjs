// Follows a call's cursor, one bounded request at a time.

import { get } from './api.mjs';
import { h } from './dom.mjs';
import { count, plural } from './format.mjs';
import { button } from './parts.mjs';
import { refresh } from './router.mjs';

const jobsPerEffort = 50_000;

export class Scan {
  pages = [];
  looked = 0;
  #allowance = jobsPerEffort;

  constructor(path, parameters) {
    Object.assign(this, { path, parameters, next: parameters.after });
  }

  get finished() {
    return this.next === null;
  }

  /** Whether it goes on without being asked to. */
  get running() {
    return !this.finished && this.looked < this.#allowance;
  }

  async step(signal, changes) {
    const page = await get(this.path, { ...this.parameters, ...changes, after: this.next }, signal);
    this.pages.push(page);
    Object.assign(this, { next: page.next, total: page.total, looked: this.looked + page.looked });
  }

  /** Says how far it has looked, and offers to look further. */
  status(noun) {
    const further = () => {
      this.#allowance = this.looked + 5 * jobsPerEffort;
      refresh();
    };
    const whole = this.finished && !this.parameters.after;
    const of = this.parameters.tenant ? '' : ` of ${count(Math.max(this.total, this.looked))}`;
    return h('div.row',
      h('span.muted', whole ? `Looked at ${this.looked > 1 ? 'all ' : ''}${plural(this.looked, noun)}.` : `Looked at ${count(this.looked)}${of} ${noun}s.`),
      !this.finished && !this.running && button('Look further', further, { style: 'small' }));
  }
}
