import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import {defineConfig} from 'eslint/config';
import globals from 'globals';

export default defineConfig([
  {
    extends: [js.configs.recommended],
    plugins: {'@stylistic': stylistic},
    rules: {
      '@stylistic/max-len': ['error', 100],
      'eqeqeq': 'error',
      'no-restricted-properties': [
        'error',
        {property: 'innerHTML'}, {property: 'outerHTML'}, {property: 'insertAdjacentHTML'},
      ],
      'prefer-const': 'error',
    },
  },
  {files: ['*.js'], languageOptions: {globals: globals.browser}},
]);
