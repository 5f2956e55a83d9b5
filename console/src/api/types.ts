// The gate's shapes, under the names that the console uses.

export type ActorKind = 'person' | 'agent' | 'gate' | 'source'
export type Proof = 'login' | 'passkey'
export type OutcomeStatus = 'done' | 'failed' | 'unknown'
export type ProposalStatus = OutcomeStatus | 'pending' | 'approved' | 'running' | 'rejected' | 'expired' | 'void'
export interface Me { name: string; kind: ActorKind; tenant: string; roles: string[]; proof: Proof; demo: boolean; version: string }
export interface Outcome { status: OutcomeStatus; result?: unknown; error?: string | null }
export interface ProposalView {
  id: string; case: string; tool: string; status: ProposalStatus; revision: number; digest: string; args: unknown
  show: Record<string, unknown>; edited: boolean; changes: { argument: string; from: unknown; to: unknown }[]
  url: string; caller: string; sponsor?: string | null; seats: string[]; votes: { person: string; roles: string[]; proof: Proof }[]
  created_at: string; updated_at: string; expires_at?: string | null; held: boolean; reason?: string | null; code?: string | null
}
export interface Card extends ProposalView {
  title: string; about: string; playbook: string; case_title: string; operation?: string | null; then?: string | null
  schema: unknown; fills: string[]; args_text: Record<string, string>; asked_text: Record<string, string>
  show_text: Record<string, string>; result?: unknown
}
export interface CaseSummary { id: string; playbook: string; phase: string; input: unknown; title: string; opened_at: string; updated_at: string; waiting: number }
export interface ToolOutline { name: string; title: string; phases: string[]; then?: string | null; gated: boolean; human: boolean; periodic: boolean; builtin: boolean }
export interface PanelOutline { name: string; title: string; bound: boolean }
export interface CaseDetail extends CaseSummary {
  about: string; phases: string[]; outline: ToolOutline[]; panels: PanelOutline[]; reported: Record<string, unknown>; proposals: Card[]; records: number
}
export interface Entry {
  seq: number; at: string; kind: string; actor: string; actor_kind: ActorKind; proof: Proof; summary: string; tool?: string | null
  proposal?: string | null; outcome?: OutcomeStatus | null; effect: boolean; input?: string | null; output?: string | null
}
export interface Offered { name: string; title: string; description: string; inputSchema: unknown; annotations: { readOnlyHint: boolean; untrustedContentHint: boolean } }
export interface Withheld { name: string; reason: string; hint: string; code: string }
export interface Surface { tools: Offered[]; withheld: Withheld[] }
export interface Answer {
  message: string; status: ProposalStatus | 'refused'; code?: string | null; hint?: string | null; alternatives?: unknown[] | null
  result?: unknown; proposal?: ProposalView | null; phase: string; tools: string[]
}
export interface PlaybookSummary { name: string; about: string; input: unknown; phases: string[] }
export interface Moment { phase: string; agent: string; surface: Surface; gained: string[] }
