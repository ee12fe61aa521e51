// Asks before a change, makes it, and tells how it went.

import { h } from './dom.mjs';
import { sentence } from './format.mjs';
import { icon } from './icons.mjs';
import { button, form } from './parts.mjs';
import { refresh } from './router.mjs';

function toast(tone, text) {
  const element = h('div.toast', { 'data-tone': tone }, icon(tone === 'good' ? 'done' : 'alert'), h('span', text));
  document.getElementById('toasts').append(element);
  setTimeout(() => element.remove(), tone === 'good' ? 4000 : 12_000);
}

/** `work` makes a change and returns what to say about it. */
export async function change(work) {
  try {
    toast('good', await work());
  } catch (error) {
    toast('bad', sentence(error.message));
  }
  refresh();
}

function field({ label, hint, choices, ...attributes }) {
  const options = choices && Object.entries(choices).map(([value, text]) => h('option', { value, selected: value === attributes.value }, text));
  const input = choices ? h('select', attributes, options) : h('input', { autocomplete: 'off', ...attributes });
  return h('label.field', h('span', label), input, hint && h('small.muted', hint));
}

/**
 * As `change`, after the user has agreed in a dialog, which stays open if the change is refused. `work` gets the
 * fields' values, and { report(text), isOpen() } for a change that takes many calls.
 */
export function ask({ title, text, fields = [], verb, danger }, work) {
  const progress = h('p', { role: 'status' });
  const agree = h('button.button', { class: danger ? 'danger' : 'primary' }, verb);
  const report = (words, style = 'muted') => Object.assign(progress, { textContent: words, className: style });
  const submit = async (values) => {
    agree.disabled = true;
    try {
      toast('good', await work(values, { report, isOpen: () => dialog.open }));
      dialog.close();
    } catch (error) {
      if (dialog.open) report(sentence(error.message), 'error');
      else toast('bad', sentence(error.message));
    }
    agree.disabled = false;
    refresh();
  };
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() },
    form('form', submit, h('h2', title), text && h('div.muted', text), fields.map(field), progress,
      h('div.row', button('Close', () => dialog.close()), agree)));
  document.body.append(dialog);
  dialog.showModal();
}
