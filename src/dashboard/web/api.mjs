// Calls the JSON API. The token is kept in localStorage, which unlike a cookie other ports of this host never get.

const tokenKey = `holdfast-token ${location.pathname}`;

/** What the server last said about itself. */
export const session = { read_only: true, clockOffset: 0 };

export const hasToken = () => localStorage.getItem(tokenKey) !== null;

/** With none it signs out. */
export function setToken(token) {
  if (token) localStorage.setItem(tokenKey, token);
  else localStorage.removeItem(tokenKey);
}

/** Without those that are not set. */
export const queryOf = (parameters = {}) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null)).toString();

async function send(path, options) {
  const token = localStorage.getItem(tokenKey) ?? '';
  const headers = { Authorization: `Bearer ${token.replace(/[^!-~]/g, '?')}`, 'Content-Type': 'application/json' };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error) => {
    throw error.name === 'AbortError' ? error : new Error('The dashboard’s server cannot be reached.');
  });
  if (response.ok) return response.text();
  const problem = await response.json().catch(() => ({}));
  if (response.status === 401) dispatchEvent(new Event('signed-out'));
  throw Object.assign(new Error(problem.detail ?? `The server answered ${response.status}.`), { status: response.status });
}

// Bytes that are not UTF-8 come as {"base64": …}.
const parse = (text) => JSON.parse(text, (_, value) => (typeof value?.base64 === 'string' ? `base64:${value.base64}` : value));

export const getText = (path, parameters, signal) => send(`${path}?${queryOf(parameters)}`, { signal });
export const get = async (path, parameters, signal) => parse(await getText(path, parameters, signal));
export const post = async (path, body) => parse(await send(path, { method: 'POST', body: JSON.stringify(body) }));
