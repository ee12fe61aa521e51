// Uses the dashboard as an operator would, on the scene that browser_test.cpp sets.
// Usage, in the folder that holds node_modules: node browser.mjs CHROMIUM LINK READ-ONLY-LINK MARKUP

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const { chromium } = createRequire(`${process.cwd()}/`)('playwright-core');
const [executablePath, link, readOnlyLink, markup] = process.argv.slice(2);
const [site, token] = link.split('#token=');
const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--no-proxy-server'];
const browser = await chromium.launch({ executablePath, args });
const page = await browser.newPage();
const requests = [];
const faults = [];
page.on('request', (request) => requests.push(request));
page.on('pageerror', (error) => faults.push(error.message));
// A breach of the content security policy is only reported here.
page.on('console', (message) => message.type() === 'error' && !/Failed to load resource/.test(message.text()) && faults.push(message.text()));

const named = (role, name, within = page) => within.getByRole(role, { name }).first();
const sees = (text, selector = 'body') => page.locator(selector).getByText(text).first().waitFor();
const open = (place) => page.goto(`${site}#/${place}`);

async function assertMarkupIsText(selector) {
  await sees(markup, selector);
  assert.equal(await page.locator('main script, main img').count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
}

const steps = {
  async 'a shared link asks for the token, and then leads where it points'() {
    await open('schedules');
    await page.getByLabel('Token').fill('not-the-token-of-this-server');
    await page.keyboard.press('Enter');
    await sees('That token was refused');
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await assertMarkupIsText('table');
    await named('button', 'Sign out').click();
  },

  async 'the printed link signs in, and leaves no token in the address'() {
    await page.goto(link);
    await assertMarkupIsText('table');
    assert.equal(page.url(), `${site}#/`);
    assert.equal(await page.locator('.chart').count(), 3);
  },

  async 'charts are read by keyboard, and the theme switches'() {
    await named('img', /Backlog/).press('ArrowLeft');
    await sees(/\d\d:\d\d:\d\d/, '.chart-head');
    const ground = () => page.evaluate(() => window.getComputedStyle(document.body).backgroundColor);
    const light = await ground();
    await named('button', /light and dark/).click();
    assert.notEqual(await ground(), light);
  },

  async 'pages follow each other, and the back button returns'() {
    await named('link', 'mail').click();
    await sees('50 jobs, newest first');
    await named('link', 'Next page').click();
    await sees('11 jobs, newest first');
    await page.goBack();
    await sees('50 jobs, newest first');
  },

  async 'a failed job is found by keyboard, shown as text, retried, and seen to complete'() {
    await page.keyboard.press('/');
    await page.keyboard.type('LOST@example.com\n');
    await sees('Looked at all 61 jobs');
    assert.equal(await page.locator('tbody tr').count(), 1);
    await assertMarkupIsText('table');
    await page.locator('a.job').press('Enter');
    for (const selector of ['h1', '.fault', '.code', '.log', '.failures', '.facts']) await assertMarkupIsText(selector);
    await sees('12345678901234567890', '.code');
    const [download] = await Promise.all([page.waitForEvent('download'), named('button', 'Download').click()]);
    assert.match(readFileSync(await download.path(), 'utf8'), /"n":12345678901234567890,/);
    await named('button', 'Retry').press('Enter');
    await sees('Completed', '.heading');
    await sees('"sent"', '.code');
  },

  async 'a flow shows the child that blocks it'() {
    await open('job?queue=reports&id=report');
    await sees('Blocked by 1 failed job');
    await sees('flaky', '.blocks');
    await named('button', 'Retry', page.locator('.blocks')).click();
    await page.locator('.blocks').waitFor({ state: 'detached' });
  },

  async 'dead letters are retried by selection and by reason'() {
    await open('queue?queue=mail&state=failed');
    await page.getByLabel('Select job 60').check();
    await named('button', 'Retry').click();
    await sees('Retried job 60.');
    await page.keyboard.press('2');
    const group = page.locator('.groups li', { hasText: 'HTTP 503 for order #' });
    await group.getByText('59', { exact: true }).waitFor();
    await named('button', 'Retry', group).click();
    await named('button', 'Retry all', page.getByRole('dialog')).click();
    await sees('Retried 59 jobs.');
  },

  async 'a control is set, logged and lifted'() {
    await named('link', 'Controls').click();
    await named('button', 'Set a rate limit').click();
    await page.getByLabel('Dependency').fill('payments');
    await page.getByLabel('Calls in each window').fill('5');
    await page.getByLabel(/^Window/).fill('soon');
    await page.keyboard.press('Enter');
    await sees('soon', 'dialog .error');
    await page.getByLabel(/^Window/).fill('2s');
    await page.keyboard.press('Enter');
    await named('button', 'Lift').click();
    await sees("Rate limit of 'payments': lifted");
  },

  async 'a transfer has a cell for each chunk'() {
    await named('link', 'Transfers').click();
    await page.locator('.chunks [data-tone=completed]').first().waitFor();
    assert.equal(await page.locator('.chunks span').count(), 64);
  },

  async 'a tenant is paused'() {
    await named('link', 'Tenants').click();
    await assertMarkupIsText('table');
    await named('button', 'Pause').click();
    await sees('Paused', 'table');
  },

  async 'each view fits a phone'() {
    await page.setViewportSize({ width: 360, height: 740 });
    const views = { '': 'Throughput', 'queue?queue=mail&state=completed': 'newest first', 'job?queue=mail&id=61': 'Checkpoint', tenants: markup, workers: 'mailer', transfers: 'of 64 chunks done', 'job?queue=mail&id=999': 'Not found' };
    for (const [place, text] of Object.entries(views)) {
      await open(place);
      await sees(text, 'main');
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, place);
    }
  },

  async 'a server that cannot be reached is reported'() {
    await page.route('**/api/**', (route) => route.abort());
    await open('schedules');
    await sees('cannot be reached', '#banner');
    await sees('This page could not be loaded');
    await page.unrouteAll();
  },

  async 'nothing left the origin, and the token was in no address'() {
    assert.ok(requests.length > 50);
    for (const request of requests) {
      const sent = request.url().split('#')[0];
      assert.ok(sent.startsWith(site), sent);
      assert.ok(!`${sent} ${request.headers().referer}`.includes(token), sent);
    }
  },

  async 'a read-only dashboard offers no change'() {
    await page.goto(readOnlyLink);
    await sees('Read-only');
    await named('link', 'mail').click();
    await page.locator('a.job').first().waitFor();
    assert.deepEqual(await page.locator('main button, main [type=checkbox]').allTextContents(), ['Search']);
  },
};

try {
  for (const [name, step] of Object.entries(steps)) {
    console.log(`${Math.round(performance.now())} ms: ${name}`);
    await step();
    assert.deepEqual(faults, []);
  }
} catch (error) {
  console.log(faults, await page.locator('body').innerText());
  throw error;
} finally {
  await browser.close();
}
