import { svg } from './dom.mjs';

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';

const paths = {
  queues: 'M4 6h16M4 12h11M4 18h6',
  alert: 'M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2',
  tenants: 'M4 20V5h10v15M14 10h6v10M2.5 20h19M8 9h2M8 12.5h2M8 16h2',
  workers: 'M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5h.1M7.5 16.5h.1',
  schedules: `${ring}M12 7.5V12l3 2`,
  transfers: 'M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4',
  controls: 'M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z',
  search: 'M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4 4',
  retry: 'M19.5 12a7.5 7.5 0 1 1-2.6-5.7L19.5 9M19.5 4v5h-5',
  pause: 'M9 5v14M15 5v14',
  play: 'M7 5v14l12-7z',
  remove: 'M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13',
  cancel: `${ring}M5.7 5.7l12.6 12.6`,
  done: `${ring}M8 12.3l2.8 2.7L16 9.5`,
  download: 'M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14',
  theme: `${ring}M12 3v18M12 8l5-3.3M12 13l8-5.2M12 18l9-6`,
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  lock: 'M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11',
  open: 'M9 6l6 6-6 6',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
