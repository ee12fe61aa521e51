// Runs a test's script beside real BullMQ, and prints the JSON of what it returns.
// Usage, in the folder that holds node_modules: node peer.mjs PACKAGE PORT SCRIPT

import assert from 'node:assert/strict';
import { createRequire } from 'node:module';

const require = createRequire(`${process.cwd()}/`);
const [bullmq, port, script] = process.argv.slice(2);
const { FlowProducer, Queue, QueueEvents, Worker } = require(bullmq);
const connection = { host: '127.0.0.1', port: Number(port), retryStrategy: () => 100 };
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
// An outage is no reason for the script to end.
const tolerant = (emitter) => emitter.on('error', () => {});

const helpers = {
  assert,
  require,
  sleep,
  queue: tolerant(new Queue('q', { connection })),
  queueNamed: (name) => new Queue(name, { connection }),
  flows: () => new FlowProducer({ connection }),
  work: (handler, options = {}, name = 'q') => tolerant(new Worker(name, handler, { connection, ...options })),
  // Tells the test that it may go on.
  signal: (text) => console.error(text),
  async listen() {
    const events = new QueueEvents('q', { connection, lastEventId: '0' });
    await events.waitUntilReady();
    return events;
  },
  async until(condition) {
    const deadline = performance.now() + 60_000;
    while (!(await condition())) {
      assert(performance.now() < deadline, `never came true: ${condition}`);
      await sleep(10);
    }
  },
};

const AsyncFunction = (async () => {}).constructor;
console.log(JSON.stringify((await new AsyncFunction(...Object.keys(helpers), script)(...Object.values(helpers))) ?? null));
process.exit(0);
