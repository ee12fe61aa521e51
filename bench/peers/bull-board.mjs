// Serves Bull Board on a free loopback port, and prints its address.
// Usage, in the folder that holds node_modules: node bull-board.mjs REDIS-PORT QUEUE…

import { createRequire } from 'node:module';

const require = createRequire(`${process.cwd()}/`);
const { createBullBoard } = require('@bull-board/api');
const { BullMQAdapter } = require('@bull-board/api/bullMQAdapter');
const { ExpressAdapter } = require('@bull-board/express');
const { Queue } = require('bullmq');
const express = require('express');
const Redis = require('ioredis');

const [port, ...names] = process.argv.slice(2);
const connection = new Redis({ host: '127.0.0.1', port: Number(port) });
const serverAdapter = new ExpressAdapter();
createBullBoard({ queues: names.map((name) => new BullMQAdapter(new Queue(name, { connection }))), serverAdapter });
const server = express()
  .use(serverAdapter.getRouter())
  .listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/`));
