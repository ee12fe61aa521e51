// The dialogs of the live controls, which both the workers' page and the controls' page open.

import { post } from '../api.mjs';
import { ask } from '../changes.mjs';
import { badge } from '../parts.mjs';

const breakerStates = {
  closed: ['good', 'Closed'],
  open: ['bad', 'Open'],
  half_open: ['warning', 'Half open'],
  forced_open: ['bad', 'Forced open'],
  disabled: ['warning', 'Disabled'],
  metrics_only: ['warning', 'Metrics only'],
};

export const breakerBadge = (state) => badge(...(breakerStates[state] ?? ['plain', state]));

const dependencyField = (value) => ({ label: 'Dependency', name: 'dependency', value, required: true, hint: 'Its name in the policy catalog.' });

export function askToForceBreaker({ dependency, tenant } = {}) {
  const choices = {
    forced_open: 'Forced open: refuse every call',
    disabled: 'Disabled: let every call through',
    metrics_only: 'Metrics only: count, but never open',
  };
  const fields = [
    dependencyField(dependency),
    { label: 'Tenant', name: 'tenant', value: tenant, placeholder: 'All tenants' },
    { label: 'State', name: 'state', choices },
  ];
  ask({ title: 'Force a breaker', text: 'It stays so in every process until you lift it.', fields, verb: 'Force breaker' }, async (values) => {
    await post('controls/breaker', values);
    return `Forced the breaker of ${values.dependency}.`;
  });
}

export function askToLimitRate({ dependency } = {}) {
  const fields = [
    dependencyField(dependency),
    { label: 'Calls in each window', name: 'max', type: 'number', min: 1, required: true },
    { label: 'Window', name: 'window', value: '1s', required: true, hint: 'Such as 1s or 5m.' },
  ];
  ask({ title: 'Set an emergency rate limit', text: 'Each process keeps to it by itself, until you lift it.', fields, verb: 'Set limit' }, async (values) => {
    await post('controls/rate', values);
    return `Limited the calls to ${values.dependency}.`;
  });
}

/** For one process, or else for the workers of a queue. */
export function askToLowerConcurrency(process) {
  const fields = [
    !process && { label: 'Queue', name: 'queue', required: true },
    { label: 'The most jobs that each worker holds', name: 'max', type: 'number', min: 0, required: true, hint: 'Zero stops the claiming.' },
  ].filter(Boolean);
  const title = process ? `Lower the concurrency of ${process}` : 'Lower workers’ concurrency';
  ask({ title, text: 'Running jobs finish. It holds until you lift it.', fields, verb: 'Lower concurrency' }, async (values) => {
    await post('controls/concurrency', { process, ...values });
    return `Lowered the concurrency to ${values.max}.`;
  });
}
