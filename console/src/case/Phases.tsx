// A playbook's phases: as a line that shows where a case stands, and as a diagram of what each one unlocks.

import type { JSX } from 'preact'
import type { CaseDetail, ToolOutline } from '../api/types'
import { Badge } from '../ui/Badge'
import { Icon } from '../ui/Icon'
import { Panel } from '../ui/Panel'
import { label, Sentence, Text } from '../ui/Text'

export function Pipeline({ phases, phase }: { phases: string[]; phase: string }): JSX.Element {
  const here = phases.indexOf(phase)
  return (
    <ol class="pipeline" aria-label="Phases">
      {phases.map((name, index) => (
        <li class={index < here ? 'earlier' : undefined} aria-current={index === here ? 'step' : undefined}>
          <span>{label(name)}</span>
        </li>
      ))}
    </ol>
  )
}

export function PlaybookView({ detail }: { detail: CaseDetail }): JSX.Element {
  const working = detail.phases.filter((phase) => phase !== 'closed')
  const everywhere = detail.outline.filter((tool) => working.length > 1 && working.every((phase) => tool.phases.includes(phase)))
  const unlocked = (phase: string): ToolOutline[] => detail.outline.filter((tool) => tool.phases.includes(phase) && !everywhere.includes(tool))
  return (
    <>
      {detail.about && (
        <p class="muted">
          <Sentence>{detail.about}</Sentence>
        </p>
      )}
      <ol class="diagram" aria-label="Phases and the tools that each unlocks">
        {detail.phases.map((phase) => (
          <li class="panel" aria-current={phase === detail.phase ? 'step' : undefined}>
            <header class="panel-head">
              <h2>{label(phase)}</h2>
              {phase === detail.phase && <Badge tone="accent">now</Badge>}
            </header>
            <Tools tools={unlocked(phase)} />
            {unlocked(phase).length === 0 && <p class="panel-body muted">{phase === 'closed' ? 'The case ends.' : 'No tools of its own.'}</p>}
          </li>
        ))}
      </ol>
      {everywhere.length > 0 && (
        <Panel title="In every open phase" flush>
          <Tools tools={everywhere} />
        </Panel>
      )}
    </>
  )
}

function Tools({ tools }: { tools: ToolOutline[] }): JSX.Element {
  return (
    <ul class="outline">
      {tools.map((tool) => (
        <li title={tool.title}>
          <code>
            <Text>{tool.name}</Text>
          </code>
          <span class="row">
            {tool.gated && <Badge tone="accent">needs approval</Badge>}
            {tool.human && <Badge tone="person" icon="person">people only</Badge>}
            {tool.periodic && <Badge tone="gate" icon="gate">the gate calls it</Badge>}
            {tool.then && (
              <Badge>
                <Icon name="arrow" />
                <span class="visually-hidden">leads to</span> {tool.then}
              </Badge>
            )}
          </span>
        </li>
      ))}
    </ul>
  )
}
