// Each mistake of a first day fails with one line that names the cause and the remedy.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type Run, Site, freePort } from '../harness';

function expectError(run: Run, pattern: RegExp) {
  expect(run).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(/^error: .*\n$/) });
  expect(run.stderr).toMatch(pattern);
}

test('a running gate keeps its port and its data folder, and refuses a wrong token', async () => {
  const { site, gate } = await new Site().startWithPeople();
  for (const command of [['serve', '--data', 'other'], ['demo', '--no-open']]) {
    expectError(await site.cli([...command, '--listen', `127.0.0.1:${gate.port}`]), /is in use.*--listen/);
  }
  expectError(await site.cli(['serve', ...site.flags, '--listen', '127.0.0.1:0']), /another gate is serving from .*--data/);
  expectError(await site.cli(['sign-in', 'olag', ...site.flags]), /`olag` is not a person here.*people list/);

  const env = { COUNTERSIGN_URL: gate.url, COUNTERSIGN_TOKEN: 'cs_wrong' };
  const file = site.write('one.md', '# One');
  for (const command of [['proposals'], ['memory', 'import', file, file]]) {
    expectError(await site.cli(command, { env }), /has no such token.*COUNTERSIGN_TOKEN.*token create/);
  }
});

test('a command that needs a running gate says how to reach one', async () => {
  const [site, url] = [new Site(), `http://127.0.0.1:${await freePort()}`];
  expectError(await site.cli(['proposals'], { env: { COUNTERSIGN_URL: url } }), /COUNTERSIGN_TOKEN is not set.*token create/);
  expectError(await site.cli(['proposals'], { env: { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: 'cs_x' } }), /no answer from the gate.*refused.*countersign serve/);
  expectError(await site.cli(['proposals'], { env: { COUNTERSIGN_URL: 'gate.example', COUNTERSIGN_TOKEN: 'cs_x' } }), /must be an address such as/);
});

test('a data folder that cannot be made or written is named', async () => {
  const site = new Site();
  const serve = (data: string) => site.cli(['serve', '--data', data, '--listen', '127.0.0.1:0']);
  expectError(await serve(`${site.write('file', '')}/data`), /cannot make the data folder `.*file\/data`.*--data/);
  // Permissions do not stop root, who may be running this. A folder in a file's place stops everyone.
  fs.mkdirSync(site.path('taken/serve.lock'), { recursive: true });
  expectError(await serve('taken'), /cannot write to the data folder `.*taken`.*--data/);
});

test.each([['audit'], ['people list'], ['receipt heads'], ['backup copy'], ['sign-in operator']])(
  '%s on a mistyped data folder fails, and makes no gate there',
  async (command) => {
    const site = new Site();
    expectError(await site.cli([...command.split(' '), '--data', 'dtaa']), /there is no gate in `dtaa`.*--data/);
    expect(fs.existsSync(site.path('dtaa'))).toBe(false);
  },
);

test('a file that is missing, or saved as UTF-16, is told apart', async () => {
  const site = new Site();
  expectError(await site.cli(['check', '--config', 'none.yaml']), /cannot read `none.yaml`: No such file/);
  fs.writeFileSync(site.path('wide.yaml'), '\ufeffproof: login\n', 'utf16le');
  expectError(await site.cli(['check', '--config', 'wide.yaml']), /`wide.yaml` is not UTF-8 text; save it as UTF-8/);
});

test('a first day out of order, or with a bare port, is told the way', async () => {
  const site = new Site();
  expectError(await site.cli(['token', 'create', 'bot', '--sponsor', 'operator']), /no people yet.*countersign serve/);
  expect(await site.cli(['serve', '--listen', '4800'])).toMatchObject({ status: 2, stderr: expect.stringContaining('as in 127.0.0.1:4800') });
});

test.each([
  ['proof:\u00a0login\nwait: 5s\n', 'no-break space'],
  ['limits:\n\u00a0\u00a0calls_per_minute: 5\n', 'no-break space'],
  ['```yaml\nproof: login\n```\n', 'Markdown fence'],
])('YAML that was pasted as %j is told what came with it', async (text, cause) => {
  const site = new Site();
  site.write('countersign.yaml', text);
  expect(await site.cli(['check'])).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
});
