// Whatever the manual points at exists: commands, flags, pages, headings and tests.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readHelp, unknownWords } from '../cli/help';
import { inProject } from '../harness';
import { type Page, codeSpans, filesUnder, pages, read } from './pages';

const onEachPage = (find: (page: Page) => string[]) => pages.flatMap((page) => find(page).map((found) => `${page.file}: ${found}`));

test('each command line names real commands and flags', () => {
  const root = readHelp();
  expect(unknownWords(root, 'T=$(countersign token make x) && countersign serve --port 1')).toEqual(['countersign token make', 'countersign serve --port']);
  const lines = ({ prose, blocks }: Page) => [
    ...codeSpans(prose),
    ...blocks.filter(({ language }) => language === 'sh').flatMap(({ text }) => text.replaceAll('\\\n', ' ').split('\n')),
  ];
  expect(onEachPage((page) => lines(page).flatMap((line) => unknownWords(root, line.trim())))).toEqual([]);
});

const links = ({ file, prose }: Page) =>
  [...prose.replace(/`[^`]+`/g, 'code').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, to, anchor]) => ({
    to: to ? path.join(path.dirname(file), to) : file,
    anchor,
  }));

test('each link leads to a file, and each anchor to a heading', () => {
  const anchors = (file: string) =>
    [...(pages.find((page) => page.file === file)?.prose ?? '').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'),
    );
  const broken = (page: Page) => links(page).filter(({ to, anchor }) => !fs.existsSync(inProject(to)) || (anchor && !anchors(to).includes(anchor)));
  expect(onEachPage((page) => broken(page).map(({ to, anchor }) => `${to}#${anchor}`))).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = links(pages[0]).map(({ to }) => to);
  expect(filesUnder('docs', /\.md$/).filter((file) => !linked.includes(file))).toEqual([]);
});

/** From each table's column headed "Test", and from "the test `…`" in a sentence. */
function citedTests({ prose }: Page): string[] {
  const cells = (prose.match(/(?:^\|.*\n)+/gm) ?? []).flatMap((table) => {
    const [head, , ...rows] = table.trim().split('\n').map((row) => row.split(/(?<!\\)\|/).map((cell) => cell.trim()));
    const column = head.findIndex((cell) => /^Tests?( in |$)/.test(cell));
    return column < 0 ? [] : rows.map((row) => row[column]);
  });
  const inCells = cells.flatMap((cell) => [...codeSpans(cell), ...cell.replace(/`[^`]+`/g, ';').split(';').filter((part) => /\w+ \w+ \w+/.test(part))]);
  const inSentences = (prose.match(/\btest:?\s+`[^`]+`/g) ?? []).flatMap(codeSpans);
  return [...inCells, ...inSentences].map((name) => name.trim());
}

test('each test that a page cites exists', () => {
  const files = ['tests', 'crates', 'src'].flatMap((folder) => filesUnder(folder, /\.(ts|rs)$/));
  const TITLE = /(?:\btest|\))\(\s*(['"`])(.+?)(?<!\\)\1,|#\[(?:tokio::)?test\]\s+(?:async )?fn (\w+)/g;
  const plain = (text: string) => text.replaceAll('’', "'").replaceAll('\\', '');
  const titles = files.flatMap((file) => [...read(file).matchAll(TITLE)].map((found) => plain(found[2] ?? found[3])));
  const asPattern = (title: string) => new RegExp(`^${title.replace(/%\w|\$\w+/g, '\0').replace(/[.*+?^${}()|[\]]/g, '\\$&').replaceAll('\0', '.+')}$`);
  const patterns = titles.filter((title) => title.replace(/%\w|\$\w+/g, '').length > 15).map(asPattern);
  const exists = (name: string) => {
    if (/^[\w/.-]+[./][\w-]*$/.test(name)) return files.some((file) => `/${file}`.includes(`/${name}`));
    return name.endsWith('…') ? titles.some((title) => title.startsWith(plain(name).replace(/ ?…$/, ''))) : patterns.some((title) => title.test(plain(name)));
  };
  expect(pages.flatMap(citedTests).length).toBeGreaterThan(50);
  expect(exists('a test that nobody has written')).toBe(false);
  expect(onEachPage((page) => citedTests(page).filter((name) => !exists(name)))).toEqual([]);
});
