// The real Prometheus and Alertmanager, on loopback and in a site's folder, until the test ends.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { type Site, freePort, until } from '../harness';

/** Gives its address once it is ready. */
export async function startServer(site: Site, program: string, flags: string[]) {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(program, [...flags, `--web.listen-address=${address}`], { cwd: site.dir, stdio: ['ignore', 'ignore', 'pipe'] });
  let said = '';
  child.stderr.on('data', (chunk) => (said += chunk));
  onTestFinished(async () => void (child.kill('SIGKILL') && (await once(child, 'exit'))));
  await until(program, () => {
    if (child.exitCode !== null) throw new Error(`${program} stopped: ${said}`);
    return fetch(`http://${address}/-/ready`).then((reply) => reply.ok, () => false);
  });
  return `http://${address}`;
}

export function startAlertmanager(site: Site, config: string) {
  const flags = [`--config.file=${site.write('alertmanager.yml', config)}`, '--storage.path=silences', '--cluster.listen-address='];
  return startServer(site, 'prometheus-alertmanager', flags);
}
