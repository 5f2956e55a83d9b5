// A gate in front of a target that keeps its own record of every payment, by which the gate is then judged.
import { Site, httpTarget } from '../harness';

const PLAYBOOK = `
playbook: ledger
phases: [open, closed]
tools:
  pay:
    args: { amount: { type: integer } }
    approve: { by: operator }
    do: ledger.pay
  note:
    args: { text: { type: string } }
`;

export async function ledgerSite(config: object = {}, env: Record<string, string> = {}, delay = () => 0) {
  const target = await httpTarget((_, response) => setTimeout(() => response.end('{}'), delay()));
  const operations = { 'ledger.pay': { write: { http: { url: target.url, body: { amount: '{args.amount}' } }, timeout: '3s' } } };
  const site = new Site({ playbooks: ['./ledger.yaml'], operations, ...config }, env);
  site.write('ledger.yaml', PLAYBOOK);
  const payments = () => target.received.map(({ headers, body }) => ({ claim: headers['idempotency-key'], amount: JSON.parse(body).amount }));
  return { site, payments };
}
