import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';

export default [js.configs.recommended, {
    // The programs run in GJS, and Debian 12's knows ECMAScript 2022.
    languageOptions: {ecmaVersion: 2022, globals: {print: 'readonly', logError: 'readonly'}},
    plugins: {stylistic},
    rules: {
        'eqeqeq': 'error',
        'prefer-const': 'error',
        'stylistic/indent': ['error', 4],
        'stylistic/quotes': ['error', 'single'],
        'stylistic/semi': 'error',
    },
}];
