// Lays out JSON text without parsing it, so that numbers keep every digit and members keep their order.

import { h } from './dom.mjs';

const tokens = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|"[^]*|[^\s{}[\],"]+/g;
const mostColoured = 4000;

export function jsonBlock(text) {
  const pieces = [];
  let depth = 0;
  const lineBreak = () => `\n${'  '.repeat(Math.min(Math.max(depth, 0), 20))}`;
  for (const [token, string, colon] of text.matchAll(tokens)) {
    depth += ['{', '['].includes(token) - ['}', ']'].includes(token);
    if (['{', '[', ','].includes(token)) pieces.push([token + lineBreak()]);
    else if (['}', ']'].includes(token)) pieces.push([lineBreak() + token]);
    else if (colon) pieces.push([string, 'json-key'], [': ']);
    else pieces.push([token, token.startsWith('"') ? 'json-string' : 'json-value']);
  }
  const coloured = pieces.slice(0, mostColoured).map(([piece, kind]) => (kind ? h(`span.${kind}`, piece) : piece));
  return h('pre.code', { tabindex: 0 }, coloured, pieces.slice(mostColoured).map(([piece]) => piece).join(''));
}
