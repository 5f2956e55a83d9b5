// Scores recall on `paraphrases.json`, through the gate: every incident is imported and certified, then asked for.
import fs from 'node:fs';
import { type Client, type Json, inProject } from '../harness';
import { postmortem } from './stage';

const { incidents, unrelated } = JSON.parse(fs.readFileSync(inProject('tests/memory/paraphrases.json'), 'utf8'));

export const ask = (client: Client, symptom: string) => client.get(`/recall?${new URLSearchParams({ service: 'checkout', version: 'v2.4.1', symptom })}`);

export async function rememberAll(certified: (markdown: string) => Promise<string>) {
  for (const incident of incidents) await certified(postmortem(incident));
}

/** For each kind of question: how often the right memory is the closest, and what recall then does. */
export async function score(client: Client) {
  const questions: Record<string, [string, string?][]> = {
    close: incidents.map((incident: Json) => [incident.close, incident.action]),
    reworded: incidents.map((incident: Json) => [incident.reworded, incident.action]),
    unrelated: unrelated.map((symptom: string) => [symptom]),
  };
  const scores: Json = {};
  for (const [kind, each] of Object.entries(questions)) {
    const tally = (scores[kind] = { closest: 0, right: 0, wrong: 0, abstained: 0 });
    for (const [symptom, action] of each) {
      const { similarity_only, recommended } = await ask(client, symptom);
      if (action && similarity_only?.action === action) tally.closest++;
      tally[!recommended ? 'abstained' : recommended.action === action ? 'right' : 'wrong']++;
    }
  }
  console.table(scores);
  return scores;
}
