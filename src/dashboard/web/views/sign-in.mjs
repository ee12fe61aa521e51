import { h } from '../dom.mjs';
import { form } from '../parts.mjs';

export default function signIn(refused, onToken) {
  // The whole link, as `serve` prints it, will do too.
  const submit = ({ token }) => onToken(token.trim().replace(/^http.*#token=/, ''));
  return form('form.card.sign-in', submit,
    h('img', { src: 'icon.svg', alt: '' }),
    h('h1', 'Sign in to Holdfast'),
    h('p.muted', 'Open the link that ', h('code', 'holdfast serve'), ' printed, or enter its token.'),
    h('label.field', h('span', 'Token'), h('input', { name: 'token', type: 'password', required: true, autocomplete: 'current-password' })),
    refused && h('p.error', { role: 'alert' }, 'That token was refused. Unless it is given one, the server makes a new token at each start.'),
    h('button.button.primary', 'Sign in'));
}
