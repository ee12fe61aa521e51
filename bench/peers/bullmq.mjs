// BullMQ's side of the benchmarks. It prints the seconds taken and its peak memory in KiB.
// Usage, in the folder that holds node_modules: node bullmq.mjs PORT QUEUE add|work COUNT [CONCURRENCY]

import { createRequire } from 'node:module';

const { Queue, Worker } = createRequire(`${process.cwd()}/`)('bullmq');
const [port, name, task, count, concurrency] = process.argv.slice(2).map((word) => Number(word) || word);
const connection = { host: '127.0.0.1', port };
const data = { pad: 'x'.repeat(90) };

async function add() {
  const queue = new Queue(name, { connection });
  await queue.waitUntilReady();
  const slice = Array.from({ length: 1000 }, () => ({ name: 'job', data }));
  const start = performance.now();
  for (let added = 0; added < count; added += slice.length) {
    await queue.addBulk(slice);
  }
  return performance.now() - start;
}

async function work() {
  const worker = new Worker(name, async () => {}, { connection, concurrency, autorun: false });
  await worker.waitUntilReady();
  const start = performance.now();
  let completed = 0;
  await new Promise((resolve, reject) => {
    worker.on('completed', () => ++completed === count && resolve());
    worker.run().catch(reject);
  });
  return performance.now() - start;
}

const milliseconds = await { add, work }[task]();
console.log(milliseconds / 1000, process.resourceUsage().maxRSS);
process.exit(0);
