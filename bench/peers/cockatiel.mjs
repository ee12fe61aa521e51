// Prints the nanoseconds that one call takes through cockatiel's retry, breaker and bulkhead, and with
// `timed` its timeout.
// Usage: node cockatiel.mjs FOLDER-WITH-NODE_MODULES SCENARIO [timed]

import { createRequire } from 'node:module';

const cockatiel = createRequire(`${process.argv[2]}/`)('cockatiel');
const { bulkhead, circuitBreaker, ConstantBackoff, CountBreaker, handleAll, retry, timeout, wrap } = cockatiel;

// It is made once, so that no call pays for a stack trace.
const failure = new Error('the dependency is down');
const fail = () => {
  throw failure;
};
const nextTurn = () => new Promise((resolve) => setImmediate(resolve, 1));
let attempts = 0;

// Many callers at a time share a turn of the event loop, and the millisecond that its shortest backoff takes.
const { work, retries = 2, callers = 1, succeeding = 1 } = {
  succeeds: { work: () => 1 },
  suspends: { work: nextTurn, callers: 10 },
  fails: { work: () => (attempts++ % 2 ? fail() : 1), retries: 0, succeeding: 0.5 },
  retried: { work: ({ attempt }) => (attempt === 0 && attempts++ % 2 ? fail() : 1), callers: 1000 },
  refused: { work: fail, retries: 0, succeeding: 0 },
}[process.argv[3]];

const cooperativeTimeout = timeout(30_000, { strategy: cockatiel.TimeoutStrategy.Cooperative, abortOnReturn: false });
const policy = wrap(
  retry(handleAll, { maxAttempts: retries, backoff: new ConstantBackoff(0) }),
  circuitBreaker(handleAll, { halfOpenAfter: 3_600_000, breaker: new CountBreaker({ threshold: 0.99, size: 10_000 }) }),
  bulkhead(1000),
  ...(process.argv[4] === 'timed' ? [cooperativeTimeout] : []),
);

const calls = 20_000;
const rounds = [];
for (let round = 0; round < 9; round++) {
  let succeeded = 0;
  const caller = async () => {
    for (let call = 0; call < calls / callers; call++) {
      try {
        const one = await policy.execute(work);
        succeeded += one;
      } catch {
        // It is counted by its absence.
      }
    }
  };
  const start = process.hrtime.bigint();
  await Promise.all(Array.from({ length: callers }, caller));
  rounds.push(Number(process.hrtime.bigint() - start) / calls);
  if (succeeded !== calls * succeeding) {
    throw new Error(`${succeeded} of ${calls} calls succeeded`);
  }
}
console.log(rounds.sort((a, b) => a - b)[4]);
