import js from '@eslint/js';

export default [
  // These have no types, and begin with @ts-nocheck.
  {ignores: ['**/main.js', '**/obituary.js', '**/parts.js', '**/timeline.js']},
  js.configs.recommended,
  {
    languageOptions: {sourceType: 'script'},
    // The scripts share one scope, so only the type check can tell which names exist.
    rules: {'no-undef': 'off', 'no-unused-vars': ['error', {vars: 'local'}], 'eqeqeq': 'error', 'prefer-const': 'error', 'no-var': 'error'},
  },
];
