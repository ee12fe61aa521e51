// What a user of BullMQ would write in place of each of the program's commands.
// Usage, in the folder that holds node_modules: node bullmq-program.mjs PORT QUEUE TASK ARGUMENT…

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';

const { Queue, Worker } = createRequire(`${process.cwd()}/`)('bullmq');
const [port, name, task, ...rest] = process.argv.slice(2);
const connection = { host: '127.0.0.1', port: Number(port) };
const queue = new Queue(name, { connection });

async function print(lines) {
  if (!process.stdout.write(`${lines.join('\n')}\n`)) {
    await once(process.stdout, 'drain');
  }
}

async function addFrom(file) {
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  for (let first = 0; first < lines.length; first += 1000) {
    const slice = lines.slice(first, first + 1000).map((line) => ({ name: 'job', data: JSON.parse(line) }));
    await print((await queue.addBulk(slice)).map((job) => job.id));
  }
}

async function list(count) {
  for (let first = 0; first < count; first += 1000) {
    await print((await queue.getJobs('completed', first, first + 999, true)).map((job) => JSON.stringify(job)));
  }
}

async function work(concurrency, handler) {
  let left = await queue.count();
  await new Promise((resolve, reject) => {
    new Worker(name, handler, { connection, concurrency: Number(concurrency) })
      .on('completed', () => --left === 0 && resolve())
      .on('failed', (_, error) => reject(error));
  });
}

function runCommand(program, job) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, (error, output) => (error ? reject(error) : resolve(output)));
    child.stdin.end(JSON.stringify(job.data));
  });
}

// Faster than `fetch`.
const agent = new Agent({ keepAlive: true });

async function post(url, job) {
  const headers = { 'Content-Type': 'application/json', 'Idempotency-Key': job.id };
  const [reply] = await once(request(url, { method: 'POST', agent, headers }).end(JSON.stringify(job.data)), 'response');
  return text(reply);
}

const tasks = {
  status: async () => print([JSON.stringify(await queue.getJobCounts())]),
  add: async (data) => print([(await queue.add('job', JSON.parse(data))).id]),
  checkpoint: (id, value) => queue.updateJobProgress(id, Number(value)),
  'add-from': addFrom,
  work: (concurrency, program) => work(concurrency, (job) => runCommand(program, job)),
  post: (concurrency, url) => work(concurrency, (job) => post(url, job)),
  jobs: (count) => list(Number(count)),
  clean: async (hours) => print([(await queue.clean(hours * 3_600_000, 0)).length]),
};
await tasks[task](...rest);
process.stdout.write('', () => process.exit(0));
