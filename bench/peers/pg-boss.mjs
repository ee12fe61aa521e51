// pg-boss' side of "enqueue in PostgreSQL, then process". It prints the seconds taken.
// Usage, in the folder that holds node_modules: node pg-boss.mjs URL COUNT PRODUCERS JOBS_PER_COMMIT BATCH
//
// It fetches and completes in batches with no pause between them, which is far quicker than `work`, whose
// polls are at least half a second apart.

import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';

const PgBoss = createRequire(`${process.cwd()}/`)('pg-boss');
const [url, count, producers, perCommit, batchSize] = process.argv.slice(2).map((word) => Number(word) || word);
const name = 'bench';
const data = { pad: 'x'.repeat(90) };
const consumers = 2;

const boss = new PgBoss({ connectionString: url, max: producers + consumers, supervise: false, schedule: false });
await boss.start();
await boss.createQueue(name);

async function produce() {
  const slice = Array(perCommit).fill({ name, data });
  for (let added = 0; added < count / producers; added += perCommit) {
    await (perCommit === 1 ? boss.send(name, data) : boss.insert(slice));
  }
}

let completed = 0;

async function consume() {
  while (completed < count) {
    const jobs = await boss.fetch(name, { batchSize, priority: false });
    if (jobs.length > 0) {
      const ids = jobs.map((job) => job.id);
      const { affected } = await boss.complete(name, ids);
      completed += affected;
    }
    if (jobs.length < batchSize && completed < count) {
      // Letting a batch gather is quicker than fetching each job as it comes.
      await setTimeout(20);
    }
  }
}

const start = performance.now();
await Promise.all([...Array.from({ length: producers }, produce), ...Array.from({ length: consumers }, consume)]);
console.log((performance.now() - start) / 1000);
process.exit(0);
