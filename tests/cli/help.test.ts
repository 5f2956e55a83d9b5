import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Site } from '../harness';
import { everyCommand, readHelp, unknownWords } from './help';

const root = readHelp();

test('the help of every command has an example of it, with real flags', () => {
  expect(everyCommand(root).map(({ words }) => words)).toContain('countersign people invite');
  for (const { words, help } of everyCommand(root)) {
    const examples = help.split('\nExamples:')[1]?.split('\n') ?? [];
    expect(examples.join('\n'), words).toContain(words);
    expect(examples.flatMap((line) => unknownWords(root, line.trim()))).toEqual([]);
  }
});

test('bash completes commands, subcommands and flags', async () => {
  const site = new Site();
  const script = site.write('completions', (await site.cli(['completions', 'bash'])).stdout);
  const complete = (...words: string[]) => {
    const program = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _countersign countersign "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"';
    return execFileSync('bash', ['-c', program, 'bash', script, 'countersign', ...words], { encoding: 'utf8' }).trim();
  };
  expect(complete('veri')).toBe('verify');
  expect(complete('people', 'inv')).toBe('invite');
  expect(complete('token', 'create', '--sp')).toBe('--sponsor');
});

test.each(['zsh', 'fish', 'powershell'])('the completions for %s name the commands', async (shell) => {
  expect((await new Site().cli(['completions', shell])).stdout).toContain('sign-in');
});
