import { createRequire } from 'node:module';

const recommended = createRequire(`${process.cwd()}/build/node/`)('@eslint/js').configs.recommended;
const globals = (names) => ({ globals: Object.fromEntries(names.split(' ').map((name) => [name, 'readonly'])) });
const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  { ...recommended, languageOptions: globals('AbortController AbortSignal clearTimeout console fetch performance setInterval setTimeout URL URLSearchParams') },
  { ignores: ['src/dashboard/web/**'], languageOptions: globals('Buffer process setImmediate') },
  {
    // The browser test sends functions to run in the page.
    files: ['src/dashboard/web/**', 'tests/dashboard/**'],
    languageOptions: globals('addEventListener Blob dispatchEvent document Element Event FormData history localStorage location matchMedia scrollTo window'),
    rules: { 'no-restricted-properties': ['error', ...markup.map((property) => ({ property, message: 'Job text must stay text.' }))] },
  },
];
