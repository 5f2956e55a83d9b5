import { fieldsOf } from '../form/fields'

/** Whether a tool is `execute`, under whichever name the playbook gives it. */
export function spendsGrant({ inputSchema }: { inputSchema?: unknown }): boolean {
  return fieldsOf(inputSchema).map((field) => field.name).sort().join() === 'digest,proposal'
}
