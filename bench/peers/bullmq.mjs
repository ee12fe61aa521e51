// BullMQ's side of the benchmarks. It prints the seconds taken and its peak memory in KiB.
// Usage, in the folder that holds node_modules: node bullmq.mjs PORT QUEUE TASK COUNT CONCURRENCY
// The tasks are those of holdfast_side.cpp.

import { createRequire } from 'node:module';

const { FlowProducer, Queue, Worker } = createRequire(`${process.cwd()}/`)('bullmq');
const [port, name, task, count, concurrency] = process.argv.slice(2).map((word) => Number(word) || word);
const connection = { host: '127.0.0.1', port };
const data = { pad: 'x'.repeat(90) };

async function timed(client, work) {
  await client.waitUntilReady();
  const start = performance.now();
  await work(client);
  return performance.now() - start;
}

function addInBulk(options) {
  const slice = Array.from({ length: 1000 }, (_, index) => ({ name: 'job', data, opts: options(index) }));
  return timed(new Queue(name, { connection }), async (queue) => {
    for (let added = 0; added < count; added += slice.length) {
      await queue.addBulk(slice);
    }
  });
}

function addSingly() {
  return timed(new Queue(name, { connection }), (queue) => {
    const produce = async () => {
      for (let added = 0; added < count / concurrency; ++added) {
        await queue.add('job', data);
      }
    };
    return Promise.all(Array.from({ length: concurrency }, produce));
  });
}

function addFlows() {
  const job = { name: 'job', queueName: name, data };
  return timed(new FlowProducer({ connection }), async (producer) => {
    for (let added = 0; added < count; added += 100) {
      await producer.add({ ...job, children: Array(99).fill(job) });
    }
  });
}

function work() {
  const handler = async (job) => {
    if (job.opts.attempts > 1 && job.attemptsMade === 0) {
      throw new Error('the first attempt fails');
    }
  };
  let completed = 0;
  return timed(
    new Worker(name, handler, { connection, concurrency, autorun: false }),
    (worker) =>
      new Promise((resolve, reject) => {
        worker.on('completed', () => ++completed === count && resolve());
        worker.run().catch(reject);
      }),
  );
}

const tasks = {
  add: () => addInBulk(() => undefined),
  'add-delayed': () => addInBulk(() => ({ delay: 1 })),
  'add-prioritized': () => addInBulk((index) => ({ priority: 1 + (index % 10) })),
  'add-retried': () => addInBulk(() => ({ attempts: 2 })),
  'add-flows': addFlows,
  'add-singly': addSingly,
  work,
};
const milliseconds = await tasks[task]();
console.log(milliseconds / 1000, process.resourceUsage().maxRSS);
process.exit(0);
