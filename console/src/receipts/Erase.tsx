// Erases the bodies of the records that hold a leaked text. The text is searched for in this page and is not sent.

import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { command, read } from '../api/client'
import type { Shapes } from '../api/types'
import { useAction } from '../ui/action'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { Problem } from '../ui/Notice'
import { toast } from '../ui/toast'

export function Erase({ id }: { id: string }): JSX.Element {
  const [records, setRecords] = useState<Shapes['Record'][]>()
  const [[text, reason], setWords] = useState(['', ''])
  const action = useAction()
  const close = (): void => (setRecords(undefined), setWords(['', '']))
  const spelt = JSON.stringify(text).slice(1, -1)
  const found = (records ?? []).flatMap(({ body }, seq) => (text && body?.includes(spelt) ? [seq] : []))
  const repeats = text !== '' && reason.includes(text)
  const erase = (event: Event): void => {
    event.preventDefault()
    action.run(async () => {
      const erased = await command<Shapes['Erased']>(`/cases/${id}/erase`, { records: found, reason })
      toast(`Erased the bodies of records ${erased.records.join(', ')}.`, { tone: 'good' })
      close()
    })
  }
  return (
    <>
      <Button small onClick={() => action.run(async () => setRecords((await read<Shapes['Receipt']>(`/cases/${id}/receipt`)).records))}>
        Erase a leak
      </Button>
      {!records && <Problem error={action.error} />}
      {records && (
        <Dialog title="Erase a leak" onClose={close}>
          <form class="stack" onSubmit={erase}>
            <label class="field">
              <span class="field-name">The leaked text</span>
              <input autocomplete="off" value={text} onInput={(event) => setWords([event.currentTarget.value, reason])} />
            </label>
            <p class="muted" role="status">
              {found.length ? `It is in records ${found.join(', ')}. Their bodies go for good, and a proposal’s records go together.` : 'No record holds it.'}
            </p>
            <label class="field">
              <span class="field-name">Reason</span>
              <input value={reason} onInput={(event) => setWords([text, event.currentTarget.value])} />
              <small>{repeats ? 'The reason stays on record, so it must not repeat the text.' : 'This stays on record, with your name.'}</small>
            </label>
            <Problem error={action.error} />
            <div class="row">
              <Button type="submit" tone="danger" disabled={action.busy || repeats || !found.length || !reason.trim()}>
                Erase
              </Button>
            </div>
          </form>
        </Dialog>
      )}
    </>
  )
}
