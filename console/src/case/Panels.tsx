// The reads that a playbook puts on its case's page: charts, with the gate's actions marked, and anything else.

import type { JSX } from 'preact'
import { useLive } from '../api/live'
import type { CaseDetail, Entry, Outcome, PanelOutline } from '../api/types'
import { Chart, isChartable, type Mark } from '../ui/Chart'
import { Loaded, Problem } from '../ui/Notice'
import { Panel } from '../ui/Panel'
import { reveal } from '../ui/Text'
import { Value } from '../ui/Value'

const REFRESH_MS = 5000

export function Panels({ detail, entries }: { detail: CaseDetail; entries: Entry[] }): JSX.Element | null {
  if (detail.panels.length === 0) return null
  const marks = entries.filter((entry) => entry.effect).map((entry) => ({ seconds: Date.parse(entry.at) / 1000, label: entry.tool ?? '' }))
  const unbound = detail.panels.filter((panel) => !panel.bound)
  return (
    <>
      {unbound.length < detail.panels.length && (
        <div class="panels">
          {detail.panels.map((panel) => panel.bound && <LivePanel key={panel.name} detail={detail} panel={panel} marks={marks} />)}
        </div>
      )}
      {unbound.length > 0 && (
        <small class="muted">
          Not shown, because the gate’s configuration binds no operation for it: {reveal(unbound.map((panel) => panel.title).join(', '))}.
        </small>
      )}
    </>
  )
}

function LivePanel({ detail, panel, marks }: { detail: CaseDetail; panel: PanelOutline; marks: Mark[] }): JSX.Element {
  // Each read reaches a real system, so a change in the case does not cause one, and a closed case stops them.
  const every = detail.phase === 'closed' ? undefined : REFRESH_MS
  const live = useLive<Outcome>(`/cases/${detail.id}/panels/${encodeURIComponent(panel.name)}`, { case: false, every })
  return (
    <Panel title={reveal(panel.title)}>
      <Loaded live={live}>
        {({ status, result, error }) =>
          status !== 'done' ? (
            <Problem error={{ message: `The read failed: ${error ?? 'no reason was given'}` }} />
          ) : isChartable(result) ? (
            <Chart chart={result} marks={marks} />
          ) : (
            <Value value={result} />
          )
        }
      </Loaded>
    </Panel>
  )
}
