// The command line as its own help describes it, so that a line can be checked without being run.
import { execFileSync } from 'node:child_process';
import { binary } from '../harness';

export interface Command {
  /** As it is typed: `countersign people list`. */
  words: string;
  help: string;
  flags: string[];
  subcommands: Map<string, Command>;
}

export function readHelp(path: string[] = []): Command {
  const help = execFileSync(binary, [...path, '--help'], { encoding: 'utf8', env: {} });
  const listed = help.match(/^Commands:\n((?: .*\n)+)/m)?.[1] ?? '';
  const names = [...listed.matchAll(/^ {2}([a-z-]+)/gm)].map(([, name]) => name).filter((name) => name !== 'help');
  const flags = [...help.matchAll(/^ +(?:(-\w), )?(--[a-z-]+)/gm)].flatMap(([, short, long]) => (short ? [short, long] : [long]));
  return { words: ['countersign', ...path].join(' '), help, flags, subcommands: new Map(names.map((name) => [name, readHelp([...path, name])])) };
}

export const everyCommand = (root: Command): Command[] => [...root.subcommands.values()].flatMap((command) => [command, ...everyCommand(command)]);

/** The commands and flags in a shell line that the program does not have. */
export function unknownWords(root: Command, line: string): string[] {
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, 'TEXT');
  const uses = [...unquoted.matchAll(/(?:^|[$(|;&#:] *|\b[A-Z_]+=\S* +|sudo -u \S+ |exec \S+ )countersign +([^#|;&<>)]*)/g)];
  return uses.flatMap(([, rest]) => {
    const words = rest.trim().split(/\s+/);
    if (words[0] === 'help') words.shift();
    let command = root;
    while (command.subcommands.size > 0 && /^[a-z]/.test(words[0] ?? '')) {
      const word = words.shift()!;
      if (!command.subcommands.has(word)) return [`${command.words} ${word}`];
      command = command.subcommands.get(word)!;
    }
    const flags = words.map((word) => word.match(/^\[?(--?[a-z][a-z-]*)/)?.[1]);
    return flags.filter((flag) => flag && !command.flags.includes(flag)).map((flag) => `${command.words} ${flag}`);
  });
}
