// Prints the nanoseconds that one successful call takes through cockatiel's retry, breaker and bulkhead.
// Usage: node cockatiel.mjs FOLDER-WITH-NODE_MODULES

import { createRequire } from 'node:module';

const { bulkhead, circuitBreaker, CountBreaker, ExponentialBackoff, handleAll, retry, wrap } = createRequire(
  `${process.argv[2]}/`,
)('cockatiel');

const policy = wrap(
  retry(handleAll, { maxAttempts: 2, backoff: new ExponentialBackoff() }),
  circuitBreaker(handleAll, { halfOpenAfter: 30_000, breaker: new CountBreaker({ threshold: 0.5, size: 100 }) }),
  bulkhead(25),
);

const calls = 100_000;
const rounds = [];
for (let round = 0; round < 7; round++) {
  const start = process.hrtime.bigint();
  let sum = 0;
  for (let call = 0; call < calls; call++) {
    sum += await policy.execute(() => 1);
  }
  if (sum !== calls) {
    throw new Error('a call was lost');
  }
  rounds.push(Number(process.hrtime.bigint() - start) / calls);
}
console.log(rounds.sort((a, b) => a - b)[3]);
