// Checks what needs no container engine: that the files in deploy/ name metrics, runbooks and options that exist.
// Usage, at the top of the checkout: node check.mjs PROGRAM

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const yaml = createRequire(`${process.cwd()}/build/node/`)('js-yaml');
const read = (path) => readFileSync(path, 'utf8');
const load = (path) => yaml.load(read(`deploy/${path}`));
const alerts = load('prometheus/alerts.yml').groups[0].rules;

const literals = execFileSync('grep', ['-rhoE', '"(holdfast|process)_[a-z_]+"', 'src'], { encoding: 'utf8' });
const queries = [
  ...alerts.map((alert) => alert.expr),
  load('kubernetes/base/autoscaler.yaml').spec.triggers[0].metadata.query,
];
for (const file of readdirSync('deploy/grafana/dashboards')) {
  const { panels, templating } = JSON.parse(read(`deploy/grafana/dashboards/${file}`));
  queries.push(templating.list[1].query, ...panels.flatMap((panel) => panel.targets.map((target) => target.expr)));
}
for (const query of queries) {
  for (const name of query.match(/\b(holdfast|process)_[a-z_]+/g)) {
    assert(literals.includes(`"${name.replace(/_bucket$/, '')}"`), `there is no metric ${name}`);
  }
}

const tested = load('prometheus/alerts_test.yml').tests.map((test) => test.alert_rule_test[0].alertname);
for (const { alert, annotations } of alerts) {
  const [page, anchor] = annotations.runbook_url.split('#');
  assert(read(page).toLowerCase().replaceAll(' ', '-').includes(`\n##-${anchor}\n`), `${alert} has no runbook`);
  assert(tested.includes(alert), `${alert} has no test`);
}

const pod = load('kubernetes/base/worker.yaml').spec.template.spec;
const [worker] = pod.containers;
const [dashboard] = yaml.loadAll(read('deploy/kubernetes/base/dashboard.yaml'))[0].spec.template.spec.containers;
const { services } = load('compose.yaml');
for (const [command, ...words] of [worker.args, dashboard.args, services.worker.command, services.dashboard.command]) {
  const help = execFileSync(process.argv[2], [command, '--help'], { encoding: 'utf8' });
  for (const [option] of words.join(' ').matchAll(/--[a-z-]+/g)) {
    assert(help.includes(`${option} `), `${command} has no option ${option}`);
  }
}

const handBackSeconds = 6;
const grace = Number(worker.args.join(' ').match(/--grace=(\d+)s/)[1]);
const preStop = Number(worker.lifecycle.preStop.exec.command[1]);
assert(preStop + grace + handBackSeconds <= pod.terminationGracePeriodSeconds, 'the drain does not fit');
