// BullMQ's side of the benchmarks. It prints the seconds taken and its peak memory in KiB.
// Usage, in the folder that holds node_modules: node bullmq.mjs URL TASK COUNT CONCURRENCY QUEUES < PAYLOAD
// The tasks are those of bench/side.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(`${process.cwd()}/`);
const { FlowProducer, Queue, QueueEvents, Worker } = require('bullmq');
const Redis = require('ioredis');

const [address, task, count, concurrency, queues] = process.argv.slice(2).map((word) => Number(word) || word);
const url = new URL(address);
const authority = url.searchParams.get('ca_file');
const connection = new Redis({
  host: url.hostname,
  port: Number(url.port),
  maxRetriesPerRequest: null,
  tls: authority ? { ca: readFileSync(authority) } : undefined,
}).setMaxListeners(0);
const payload = readFileSync(0, 'utf8');
const data = JSON.parse(payload);
const names = Array.from({ length: queues }, (_, index) => `q${index}`);
const member = { name: 'job', queueName: 'q0', data };

/** Connecting is not timed. */
async function timed(clients, work) {
  await Promise.all(clients.map((client) => client.waitUntilReady()));
  const start = performance.now();
  await work(...clients);
  return performance.now() - start;
}

function withQueues(work) {
  return () =>
    timed(
      names.map((name) => new Queue(name, { connection })),
      work,
    );
}

function callConcurrently(call) {
  return Promise.all(
    Array.from({ length: concurrency }, async (_, first) => {
      for (let index = first; index < count; index += concurrency) {
        await call(index);
      }
    }),
  );
}

function eachOf(call) {
  return withQueues((queue) => callConcurrently((index) => call(queue, index)));
}

function inBulk(options) {
  const share = count / queues;
  const most = Math.min(1000, Math.floor(2 ** 24 / payload.length));
  return withQueues(async (...all) => {
    for (const queue of all) {
      for (let added = 0; added < share; added += most) {
        const length = Math.min(most, share - added);
        await queue.addBulk(Array.from({ length }, (_, at) => ({ name: 'job', data, opts: options(added + at) })));
      }
    }
  });
}

function addFlows(flow, size) {
  return timed([new FlowProducer({ connection })], async (producer) => {
    for (let added = 0; added < count; added += size) {
      await producer.add(flow);
    }
  });
}

function addFamilies(size) {
  return addFlows({ ...member, children: Array(size - 1).fill(member) }, size);
}

function addChain() {
  let flow = member;
  for (let added = 1; added < count; ++added) {
    flow = { ...member, children: [flow] };
  }
  return addFlows(flow, count);
}

function workersWith(handler) {
  const options = { connection, concurrency: Math.ceil(concurrency / queues), autorun: false };
  return names.map((name) => new Worker(name, handler, options));
}

function workWith(handler, event = 'completed') {
  let finished = 0;
  const work = (...workers) =>
    new Promise((resolve, reject) => {
      for (const worker of workers) {
        worker.on(event, () => ++finished === count && resolve());
        worker.run().catch(reject);
      }
    });
  return () => timed(workersWith(handler), work);
}

async function succeedAtLast(job) {
  if (job.attemptsMade + 1 < job.opts.attempts) {
    throw new Error('not yet');
  }
}

async function takeSteps(job) {
  for (let step = 1; step <= 10; ++step) {
    await job.updateData({ step });
  }
}

async function reportAndLog(job) {
  await job.updateProgress(50);
  await job.log('half way');
}

function workOnCue() {
  return timed(workersWith(succeedAtLast), (worker) => {
    process.kill(process.pid, 'SIGSTOP');
    return worker.run();
  });
}

function askAndWait() {
  // From the newest event it could miss the first job's.
  const listener = new QueueEvents('q0', { connection, lastEventId: '0' });
  return timed([new Queue('q0', { connection }), listener, ...workersWith(succeedAtLast)], (queue, events, worker) => {
    queue.setMaxListeners(0);
    worker.run();
    return callConcurrently(async () => (await queue.add('job', data)).waitUntilFinished(events));
  });
}

function addFollowUps() {
  const next = new Queue('next', { connection });
  return workWith(async (job) => void (await next.add('job', job.data)))();
}

async function workWithinLimits() {
  const queue = new Queue('q0', { connection });
  await queue.setGlobalConcurrency(1000);
  await queue.setGlobalRateLimit(1_000_000, 1000);
  return workWith(succeedAtLast)();
}

function readEvents() {
  let waiting = 0;
  const read = (events) =>
    new Promise((resolve, reject) => {
      events.on('waiting', () => ++waiting === count && resolve());
      events.run().catch(reject);
    });
  return timed([new QueueEvents('q0', { connection, lastEventId: '0', autorun: false })], read);
}

const tasks = {
  add: inBulk(() => undefined),
  'add-named': inBulk((index) => ({ jobId: `n${index}` })),
  'add-delayed': inBulk(() => ({ delay: 1 })),
  'add-prioritized': inBulk((index) => ({ priority: 1 + (index % 10) })),
  'add-deduplicated': inBulk((index) => ({ deduplication: { id: `d${index}` } })),
  'add-forgotten': inBulk(() => ({ removeOnComplete: 1000 })),
  'add-retried': inBulk(() => ({ attempts: 2 })),
  'add-stormy': inBulk(() => ({ attempts: 6, backoff: 10 })),
  'add-singly': eachOf((queue) => queue.add('job', data)),
  'add-flows': () => addFamilies(100),
  'add-family': () => addFamilies(count),
  'add-chain': addChain,
  'add-schedules': eachOf((queue, index) =>
    queue.upsertJobScheduler(`s${index}`, { pattern: '0 9 * * 1-5', tz: 'Europe/Paris' }, { name: 'job', data }),
  ),
  work: workWith(succeedAtLast),
  'work-async': workWith(succeedAtLast),
  'work-on-cue': workOnCue,
  'work-batched': workWith(succeedAtLast),
  'work-limited': workWithinLimits,
  'follow-up': addFollowUps,
  'name-itself': workWith(async (job) => ({ id: Number(job.id) })),
  echo: workWith(async (job) => job.data),
  fail: workWith(() => Promise.reject(new Error('never')), 'failed'),
  step: workWith(takeSteps),
  'step-async': workWith(takeSteps),
  report: workWith(reportAndLog),
  ask: askAndWait,
  get: eachOf((queue, index) => Promise.all([queue.getJob(`${index + 1}`), queue.getJobState(`${index + 1}`)])),
  'read-events': readEvents,
  remove: eachOf((queue, index) => queue.remove(`${index + 1}`)),
  'retry-all': withQueues((queue) => queue.retryJobs()),
  destroy: withQueues((queue) => queue.obliterate()),
};
const milliseconds = await tasks[task]();
console.log(milliseconds / 1000, process.resourceUsage().maxRSS);
process.exit(0);
