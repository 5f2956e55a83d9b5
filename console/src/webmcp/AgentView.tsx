// The page as an agent gets it: names, descriptions and schemas, and nothing of the layout.

import type { JSX } from 'preact'
import { writeJson } from '../api/json'
import type { Live } from '../api/live'
import type { Surface } from '../api/types'
import { Badge } from '../ui/Badge'
import { Empty, Loaded } from '../ui/Notice'
import { Panel } from '../ui/Panel'
import { Sentence, Text } from '../ui/Text'
import { Code, Table } from '../ui/Value'
import { listedTools } from './Capabilities'
import { hasWebMcp } from './registry'

export function AgentView({ surface }: { surface: Live<Surface> }): JSX.Element {
  return (
    <Loaded live={surface}>
      {(data) => (
        <>
          <Panel title={hasWebMcp ? 'What this browser lists for an agent' : 'What the gate lists for an agent'} flush>
            <ul class="definitions">
              {listedTools(data).map((tool) => (
                <li key={tool.name} class="stack tight">
                  <div class="row">
                    <h3 class="mono">
                      <Text>{tool.name}</Text>
                    </h3>
                    {tool.annotations?.readOnlyHint && <Badge>readOnlyHint</Badge>}
                    {tool.annotations?.untrustedContentHint && <Badge tone="source">untrustedContentHint</Badge>}
                  </div>
                  <p class="prose">
                    <Text>{tool.description}</Text>
                  </p>
                  <details>
                    <summary class="muted">Input schema</summary>
                    <Code text={writeJson(tool.inputSchema, 2)} />
                  </details>
                </li>
              ))}
            </ul>
            {data.tools.length === 0 && <Empty title="An agent has no tools here now" />}
          </Panel>
          {data.withheld.length > 0 && (
            <Panel title="What it is told if it asks for another" flush>
              <Table
                columns={['Tool', 'Why not', 'What to do']}
                rows={data.withheld.map((tool) => [
                  <code>
                    <Text>{tool.name}</Text>
                  </code>,
                  <Sentence>{tool.reason}</Sentence>,
                  <Sentence>{tool.hint}</Sentence>,
                ])}
              />
            </Panel>
          )}
        </>
      )}
    </Loaded>
  )
}
