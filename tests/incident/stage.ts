// What the incident's tests share: a person who approves, and the steps that most stories begin with.
import type { Client, Json } from '../harness/client';
import { until } from '../harness/wait';

export const ACTIONS = ['rollback_deploy', 'toggle_feature_flag', 'scale_service', 'restart_service', 'drain_region', 'renew_certificate'];

/** One case, as its agent and its operator work on it. */
export class Incident {
  constructor(
    readonly agent: Client,
    readonly operator: Client,
    readonly id: string,
  ) {}

  call = (tool: string, args: object = {}) => this.agent.call(this.id, tool, args);
  result = async (tool: string, args: object = {}): Promise<Json> => {
    const answer = await this.call(tool, args);
    if (answer.status !== 'done') throw new Error(answer.message);
    return answer.result;
  };
  actions = async () => (await this.agent.tools(this.id)).filter((tool) => ACTIONS.includes(tool));
  panel = (name: string) => this.operator.get(`/cases/${this.id}/panels/${name}`);

  /** Proposes, has the operator make `edits` and approve, and gives the agent's final answer. */
  async approved(tool: string, args: object = {}, edits?: object): Promise<Json> {
    const { proposal, message } = await this.call(tool, args);
    if (!proposal) throw new Error(message);
    await this.operator.approve(edits ? await this.operator.edit(proposal, { ...proposal.args, ...edits }) : proposal);
    return this.agent.call(this.id, tool, args, 30);
  }

  escalate = (actions: string[], more: object = {}) => this.approved('request_escalation', { rationale: 'It broke.', intended_actions: actions, ...more });

  /** The first verdict that is not `inconclusive`. */
  verdict = (): Promise<Json> =>
    until('a verdict', async () => {
      const recovery = await this.result('verify_recovery', { wait_seconds: 20 });
      return recovery.verdict !== 'inconclusive' && recovery;
    }, 80_000);
}
