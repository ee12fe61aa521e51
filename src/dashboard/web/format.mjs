import { session } from './api.mjs';

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const count = (number) => whole.format(number);
export const compact = (number) => short.format(Math.round(number * 100) / 100);
export const plural = (number, noun, many = `${noun}s`) => `${count(number)} ${number === 1 ? noun : many}`;
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(milliseconds) {
  if (milliseconds < 999.5) return `${compact(milliseconds)} ms`;
  if (milliseconds < 59_950) return `${Math.round(milliseconds / 100) / 10} s`;
  const seconds = Math.round(milliseconds / 1000);
  const units = [['d', 86_400], ['h', 3600], ['min', 60], ['s', 1]];
  const first = units.findIndex(([, size]) => seconds >= size);
  const [[name, size], [smallName, smallSize]] = units.slice(first);
  const rest = Math.floor((seconds % size) / smallSize);
  return `${Math.floor(seconds / size)} ${name}${rest > 0 ? ` ${rest} ${smallName}` : ''}`;
}

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${Math.round((bytes / 1024 ** power) * 10) / 10} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

/** By the server's clock. */
export const now = () => Date.now() + session.clockOffset;

export function relative(time) {
  const seconds = Math.round((time - now()) / 1000);
  if (Math.abs(seconds) < 2) return 'now';
  const amount = duration(Math.abs(seconds) * 1000).split(' ').slice(0, 2).join(' ');
  return seconds < 0 ? `${amount} ago` : `in ${amount}`;
}

export const timeOfDay = (time, timeStyle = 'medium') => new Date(time).toLocaleTimeString('en-GB', { timeStyle });
export const dateAndTime = (time) => new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
