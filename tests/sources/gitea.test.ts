// The real Gitea, whose API for a file's contents is GitHub's.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Json, Site, freePort, inProject, until } from '../harness';
import { doctor } from './stage';

const NOBODY = 65534;

async function gitea() {
  const [dir, port] = [fs.mkdtempSync(path.join(os.tmpdir(), 'countersign-gitea-')), await freePort()];
  // Gitea refuses to run as root, and another user may have no way into the project's folder.
  const isRoot = process.getuid?.() === 0;
  const [program, user] = [path.join(dir, 'gitea'), isRoot ? 'nobody' : os.userInfo().username];
  fs.copyFileSync(inProject('.tools/gitea/bin/gitea'), program);
  fs.writeFileSync(path.join(dir, 'app.ini'), [
    `RUN_USER=${user}`, `WORK_PATH=${dir}`, '[server]', 'HTTP_ADDR=127.0.0.1', `HTTP_PORT=${port}`, 'DISABLE_SSH=true', 'OFFLINE_MODE=true',
    '[database]', 'DB_TYPE=sqlite3', `PATH=${dir}/gitea.db`, 'SQLITE_JOURNAL_MODE=WAL', '[security]', 'INSTALL_LOCK=true', '[cron.update_checker]', 'ENABLED=false', '[picture]', 'DISABLE_GRAVATAR=true',
  ].join('\n'));
  if (isRoot) for (const name of ['', 'app.ini']) fs.chownSync(path.join(dir, name), NOBODY, NOBODY);
  const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, USER: user }, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const server = spawn(program, ['-c', `${dir}/app.ini`, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await exited;
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  const url = `http://127.0.0.1:${port}/api/v1`;
  await until('Gitea', () => fetch(`${url}/version`).then((reply) => reply.ok, () => false), 70_000);
  const admin = (...args: string[]) => execFileSync(program, ['-c', `${dir}/app.ini`, 'admin', 'user', ...args], { ...options, encoding: 'utf8' }).trim();
  admin('create', '--username', 'shop', '--random-password', '--email', 'shop@example.com', '--must-change-password=false');
  const token = admin('generate-access-token', '-u', 'shop', '--scopes', 'all', '--raw');
  const ask = async (method: string, route: string, body?: object): Promise<Json> => {
    const reply = await fetch(url + route, { method, headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' }, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${route}: ${await reply.text()}`);
    return reply.json();
  };
  return { url, token, ask };
}

test("a change is one commit of one value, pinned to the file's blob, and an edit in between voids it", async () => {
  const { url, token, ask } = await gitea();
  const [text, route] = ['\ufeff# Für uns\r\nsigned_artifacts: true\r\nrollback_window_minutes:  30  # was 20\r\n', '/repos/shop/policy/contents/ship%20it/release.yaml'];
  const encoded = (whole: string) => Buffer.from(whole).toString('base64');
  await ask('POST', '/user/repos', { name: 'policy', private: true, auto_init: true, default_branch: 'main' });
  const first = await ask('POST', route, { content: encoded(text), branch: 'main', new_branch: 'live' });
  const site = new Site({ playbooks: ['release-policy'], sources: { github: { url, token, settings: { repo: 'shop/policy', path: 'ship it/release.yaml', branch: 'live' } } } });
  expect((await doctor(site)).of('GitHub')).toEqual(['ok: `ship it/release.yaml` holds 2 settings.']);
  const { agent, operator } = await site.startWithPeople();
  const id = await agent.open('release-policy');
  const granted = async (tool: string, args: object) => operator.approve((await agent.call(id, tool, { reason: 'Canaries are slow.', ...args })).proposal);
  const apply = ({ id: proposal, digest }: Json) => agent.call(id, 'apply_change', { proposal, digest }, 30);

  const widening = await granted('propose_change', { key: 'rollback_window_minutes', value: 45 });
  expect(widening.show.policy_version).toBe(first.content.sha);
  const { result } = await apply(widening);
  expect(await ask('GET', `${route}?ref=live`)).toMatchObject({ sha: result.version, last_commit_sha: result.commit, content: encoded(text.replace('30', '45')) });

  const undoing = await granted('propose_rollback', {});
  const byHand = encoded(`${text.replace('30', '45')}canary_percent: 5\r\n`);
  await ask('PUT', route, { content: byHand, sha: result.version, branch: 'live' });
  expect(await apply(undoing)).toMatchObject({ status: 'void', code: 'TARGET_CHANGED' });
  expect((await ask('GET', `${route}?ref=live`)).content).toBe(byHand);
});
