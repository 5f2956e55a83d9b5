// An unknown outcome is settled by a person, with what the target says now in view.

import type { JSX } from 'preact'
import { useLive } from '../api/live'
import type { Card, Shapes } from '../api/types'
import { useAction } from '../ui/action'
import { Button } from '../ui/Button'
import { useDraft } from '../ui/draft'
import { Icon } from '../ui/Icon'
import { Loaded, Notice, Problem } from '../ui/Notice'
import { Sentence } from '../ui/Text'
import { Value } from '../ui/Value'
import type { Send } from './DecisionCard'

export function Resolve({ card, send }: { card: Card; send: Send }): JSX.Element {
  const action = useAction()
  const [note, setNote] = useDraft<string>(`resolve:${card.id}`)
  const seen = useLive<Shapes['Observations']>(`/proposals/${card.id}/observation`, { case: false, every: 15_000 })
  const resolve = (outcome: 'done' | 'failed') => (): void =>
    action.run(async () => {
      await send('resolve', { outcome, note: note ?? '' })
      setNote(undefined)
    })
  return (
    <div class="card-part">
      <Notice tone="bad" icon="alert">
        <strong>Nobody knows whether this took effect.</strong>
        <p class="muted">
          {card.reason && <Sentence>{`${card.reason.replace(/\.$/, '')}. `}</Sentence>}
          The gate will not try again, and the tool is blocked until you say what happened.
        </p>
      </Notice>
      <div class="facts" data-tone="gate">
        <h3>
          <Icon name="gate" /> What the target says now
        </h3>
        <Loaded live={seen}>
          {({ observations }) =>
            observations.length === 0 ? (
              <p class="muted">This tool reads nothing, so check the target yourself.</p>
            ) : (
              observations.map(({ operation, outcome }) => (
                <div class="stack tight">
                  <code>{operation}</code>
                  {outcome.status === 'done' ? <Value value={outcome.result} /> : <Problem error={{ message: outcome.error ?? 'The read failed.' }} />}
                </div>
              ))
            )
          }
        </Loaded>
      </div>
      <label class="field">
        <span class="field-name">What you checked</span>
        <textarea rows={2} maxLength={4000} value={note ?? ''} onInput={(event) => setNote(event.currentTarget.value)} />
      </label>
      <Problem error={action.error} />
      <div class="row">
        <Button disabled={action.busy} onClick={resolve('done')}>
          It took effect
        </Button>
        <Button disabled={action.busy} onClick={resolve('failed')}>
          It did not take effect
        </Button>
      </div>
    </div>
  )
}
