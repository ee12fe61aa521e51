import { createRequire } from 'node:module';

const recommended = createRequire(`${process.cwd()}/build/node/`)('@eslint/js').configs.recommended;
const globals = ['AbortController', 'console', 'performance', 'process', 'setTimeout', 'URL', 'fetch'];

export default [{ ...recommended, languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, 'readonly'])) } }];
