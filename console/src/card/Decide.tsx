// What a person can do with an open proposal: approve, pick, edit, reject, or run a grant that is held.

import type { JSX, RefObject } from 'preact'
import { useEffect, useLayoutEffect, useMemo } from 'preact/hooks'
import { JsonText, writeJson } from '../api/json'
import { me } from '../api/session'
import type { Card } from '../api/types'
import { FieldControls } from '../form/FieldControls'
import { argumentsOf, fieldsOf, type Typed } from '../form/fields'
import { isTyping, MODIFIER } from '../shell/shortcuts'
import { useAction } from '../ui/action'
import { Button } from '../ui/Button'
import { useDraft } from '../ui/draft'
import { Problem } from '../ui/Notice'
import { Text, titleOf } from '../ui/Text'
import { toast } from '../ui/toast'
import { announceWhenRun } from './announce'
import type { Send } from './DecisionCard'
import { pickOf, type Pick } from './pick'
import { cardsMoving } from './place'
import { RunGrant } from './RunGrant'

/** A key pressed sooner than this after a revision appeared was meant for something else. */
const READING_MS = 1500

export type CardDraft = { mode: 'edit'; typed: Typed } | { mode: 'reject'; reason: string }

interface Props {
  card: Card
  send: Send
  element: RefObject<HTMLElement | null>
}

export function Decide({ card, send, element }: Props): JSX.Element {
  const action = useAction()
  const [draft, setDraft] = useDraft<CardDraft>(`proposal:${card.id}`)
  const shownAt = useMemo(() => performance.now(), [card.digest])
  const pick = card.status === 'pending' ? pickOf(card) : undefined
  const voted = card.votes.some((vote) => vote.person === me.value?.name)
  const mayApprove = card.status === 'pending' && !voted && !pick && card.not_by !== me.value?.name
  const fields = useMemo(() => fieldsOf(card.schema, card.args_text), [card.digest])

  const approveRevision = async (digest: string, news: string): Promise<void> => {
    const approved = await send('approve', { digest })
    toast(news, { tone: 'good', about: card.id })
    announceWhenRun(approved)
  }
  const approve = (): void => action.run(() => approveRevision(card.digest, `You approved “${titleOf(card)}”.`))
  const choose = ({ fill }: Pick, json: string): void =>
    action.run(async () => {
      const texts = Object.entries({ ...card.args_text, [fill]: json })
      const args = Object.fromEntries(texts.map(([name, text]) => [name, new JsonText(text)]))
      const picked = await send('edit', { digest: card.digest, args })
      // Where the pick changed what an operation would do, the person reads that first.
      const newFacts = !!card.operation && writeJson(picked.show_text) !== writeJson(card.show_text)
      if (picked.revision === card.revision + 1 && !newFacts) await approveRevision(picked.digest, `You picked ${json}.`)
    })
  const start = (next: CardDraft | undefined): void => {
    action.clear()
    setDraft(next)
    if (!next) element.current?.focus()
    else requestAnimationFrame(() => element.current?.querySelector<HTMLElement>('form :is(input, select, textarea)')?.focus())
  }
  const edit = (): void => start({ mode: 'edit', typed: {} })
  const reject = (): void => start({ mode: 'reject', reason: '' })

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const modified = event.ctrlKey || event.metaKey
      if (draft || event.repeat || isTyping(event) || event.altKey) return
      if (modified && event.key === 'Enter') {
        if (performance.now() - shownAt < READING_MS) toast('That has only just appeared. Read it, then press again.')
        else if (mayApprove) approve()
      } else if (!modified && event.key === 'e' && fields.length > 0) edit()
      else if (!modified && event.key === 'r') reject()
      else return
      event.preventDefault()
    }
    // On the first drawing the card's own element is not attached yet, so the listener asks where the key fell.
    const onAnyKey = (event: KeyboardEvent): void => {
      if (event.target instanceof Node && element.current?.contains(event.target)) onKey(event)
    }
    addEventListener('keydown', onAnyKey)
    return () => removeEventListener('keydown', onAnyKey)
  })
  useEffect(() => action.clear(), [card.status])

  if (draft) {
    const submit = (event: Event): void => {
      event.preventDefault()
      action.run(async () => {
        if (draft.mode === 'edit') await send('edit', { digest: card.digest, args: argumentsOf(fields, draft.typed) })
        else await send('reject', { reason: draft.reason })
        if (draft.mode === 'reject') toast(`You rejected “${titleOf(card)}”.`, { about: card.id })
        start(undefined)
      })
    }
    return (
      <form class={draft.mode === 'edit' ? 'card-part editing' : 'card-part'} onSubmit={submit}>
        {draft.mode === 'edit' ? (
          <FieldControls fields={fields} typed={draft.typed} onChange={(typed) => setDraft({ mode: 'edit', typed })} />
        ) : (
          <label class="field">
            <span class="field-name">Reason</span>
            <textarea rows={2} maxLength={4000} value={draft.reason} onInput={(event) => setDraft({ mode: 'reject', reason: event.currentTarget.value })} />
          </label>
        )}
        <Problem error={action.error} />
        <div class="row">
          <Button type="submit" tone={draft.mode === 'edit' ? 'primary' : 'danger'} disabled={action.busy}>
            {draft.mode === 'edit' ? 'Save changes' : 'Reject'}
          </Button>
          <Button tone="quiet" onClick={() => start(undefined)}>
            Cancel
          </Button>
          <small class="muted">
            {draft.mode === 'edit' ? 'The gate checks its rules again. Nothing runs until the new revision is approved.' : 'The caller is given your reason.'}
          </small>
        </div>
      </form>
    )
  }

  // The second click of a double click may land on a card that has slid under the pointer.
  const once = (work: () => void) => (event: MouseEvent) => event.detail < 2 && work()
  return (
    <>
      {(pick || action.error) && (
        <div class="card-part">
          {pick && (
            <div class="pick" role="group" aria-label="Pick one">
              {pick.options.map(({ json, label, hint }) => (
                <button type="button" disabled={action.busy || cardsMoving.value} onClick={once(() => choose(pick, json))}>
                  <strong>
                    <Text>{label}</Text>
                  </strong>
                  {hint && (
                    <span class="muted">
                      <Text>{hint}</Text>
                    </span>
                  )}
                </button>
              ))}
            </div>
          )}
          <Problem error={action.error} />
        </div>
      )}
      <footer class="card-foot">
        {mayApprove && (
          <Button key={card.digest} tone="primary" icon="check" disabled={action.busy || cardsMoving.value} aria-keyshortcuts="Control+Enter" onClick={once(approve)}>
            Approve
          </Button>
        )}
        {card.status === 'approved' && <RunGrant card={card} action={action} />}
        {fields.length > 0 && (
          <Button key="edit" disabled={action.busy} onClick={edit}>
            Edit
          </Button>
        )}
        <Button key="reject" disabled={action.busy} onClick={reject}>
          Reject
        </Button>
        <small class="card-note muted">
          {card.votes.length > 0 && <Text>{`Approved by ${card.votes.map((vote) => vote.person).join(', ')}. `}</Text>}
          {card.status === 'pending' && (card.seats.length > 1 || !me.value?.roles.includes(card.seats[0] ?? '')) && (
            <Text>{`Needs ${card.seats.join(' and ')}. `}</Text>
          )}
          {mayApprove && (
            <span class="card-keys">
              <kbd>{MODIFIER} ↵</kbd> approves
            </span>
          )}
          <a href={`/approve/${card.id}`} target="_blank" title={`Digest ${card.digest}. Opens this decision on a page of its own.`}>
            <code>{card.digest.replace(/^\w+:/, '').slice(0, 12)}</code>
          </a>
        </small>
      </footer>
    </>
  )
}
