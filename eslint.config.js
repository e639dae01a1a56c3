const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  {ignores: ['build/']},
  js.configs.recommended,
  {languageOptions: {sourceType: 'script', globals: {...globals.browser, uPlot: 'readonly'}}},
  {files: ['tests/**', '*.js'], languageOptions: {sourceType: 'commonjs', globals: globals.node}},
];
