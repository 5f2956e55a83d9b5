// The manual's pages, taken apart into prose and fenced blocks.
import fs from 'node:fs';
import { inProject } from '../harness';

export interface Page {
  file: string;
  /** The page without its blocks. */
  prose: string;
  blocks: { language: string; text: string; line: number }[];
}

const FENCE = /^ *```(\w*)\n([\s\S]*?)^ *```$/gm;

export function filesUnder(folder: string, ending: RegExp): string[] {
  const names = fs.readdirSync(inProject(folder), { recursive: true, encoding: 'utf8' });
  return names.filter((name) => ending.test(name)).map((name) => `${folder}/${name}`);
}

export const read = (file: string) => fs.readFileSync(inProject(file), 'utf8');

export const pages: Page[] = ['README.md', ...filesUnder('docs', /\.md$/), ...filesUnder('examples', /README\.md$/)].map((file) => {
  const whole = read(file);
  const blocks = [...whole.matchAll(FENCE)].map(({ 1: language, 2: text, index }) => ({ language, text, line: whole.slice(0, index).split('\n').length }));
  return { file, prose: whole.replace(FENCE, ''), blocks };
});

export const codeSpans = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, ' '));
