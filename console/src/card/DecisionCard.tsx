// One proposal, for a person to decide. Its buttons only ever send the digest of a revision that this card has shown:
// when someone else changes the proposal, the card stops until the person has seen how.

import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { changed } from '../api/changes'
import { command } from '../api/client'
import type { Card } from '../api/types'
import { address } from '../shell/router'
import { cardSlots } from '../slots'
import { Actor, Badge, Status } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Notice } from '../ui/Notice'
import { plural, Text, titleOf } from '../ui/Text'
import { Ago, Countdown } from '../ui/time'
import { Changes } from './Changes'
import { Decide } from './Decide'
import { Ending } from './Ending'
import { noteCardLeft } from './place'
import { Resolve } from './Resolve'
import { Terms } from './Terms'
import './card.css'

/** Sends one of a proposal's commands, such as `approve`, and gives the proposal as it then stands. */
export type Send = (verb: string, body: object) => Promise<Card>

interface Props {
  card: Card
  /** Name the case, for pages that are not the case's own. */
  withCase?: boolean
}

/** Give it the proposal's id as its `key`. */
export function DecisionCard({ card: fetched, withCase }: Props): JSX.Element {
  const element = useRef<HTMLElement>(null)
  const [replied, setReplied] = useState(fetched)
  const [read, setRead] = useState(fetched)
  const [editInFlight, setEditInFlight] = useState(false)
  // The reply to a command can arrive before the page's own read of it, or after.
  const card = replied.updated_at > fetched.updated_at || replied.revision > fetched.revision ? replied : fetched
  const open = card.status === 'pending' || (card.status === 'approved' && card.held)
  const stopped = open && card.digest !== read.digest && !editInFlight

  const send: Send = async (verb, body) => {
    setEditInFlight(verb === 'edit')
    try {
      const reply = await command<Card>(`/proposals/${card.id}/${verb}`, body)
      setReplied(reply)
      // A reply to an edit may already hold someone else's later revision.
      if (verb === 'edit' && reply.revision === card.revision + 1) setRead(reply)
      return reply
    } finally {
      setEditInFlight(false)
      changed(card.case)
    }
  }

  useLayoutEffect(() => noteCardLeft, [])
  const id = `proposal-${card.id}`
  useEffect(() => {
    if (address.value.hash === `#${id}`) element.current?.focus()
  }, [address.value])

  return (
    <article ref={element} id={id} class="card" data-status={card.status} tabIndex={-1} aria-labelledby={`${id}-title`}>
      <Heading card={card} withCase={withCase} />
      {stopped && (
        <div class="card-part">
          <Notice tone="bad" icon="stop" urgent>
            <strong>This proposal changed while you had it open.</strong>
            <p class="muted">
              You were reading revision {read.revision}. Nothing can be approved here until you have seen revision {card.revision}.
            </p>
          </Notice>
          <Changes before={read} after={card} />
        </div>
      )}
      <Terms card={card} />
      {cardSlots.map((Slot) => (
        <Slot card={card} />
      ))}
      {stopped ? (
        <footer class="card-foot" key="stopped">
          <Button
            icon="eye"
            onClick={() => {
              setRead(card)
              element.current?.focus()
            }}
          >
            I have read the change
          </Button>
        </footer>
      ) : open ? (
        <Decide card={card} send={send} element={element} />
      ) : card.status === 'unknown' ? (
        <Resolve card={card} send={send} />
      ) : (
        <Ending card={card} />
      )}
    </article>
  )
}

function Heading({ card, withCase }: Props): JSX.Element {
  const timed = card.status === 'pending' || card.status === 'approved'
  return (
    <header class="card-head">
      <div>
        {withCase && (
          <a class="card-case" href={`/cases/${card.case}`}>
            <Text>{card.case_title}</Text>
          </a>
        )}
        <h2 id={`proposal-${card.id}-title`}>{titleOf(card)}</h2>
        <p class="card-who muted">
          <Actor kind={card.sponsor ? 'agent' : 'person'} name={card.caller} />
          <span>
            {card.sponsor && <Text>{`on behalf of ${card.sponsor}, `}</Text>}
            <Ago at={card.created_at} />
          </span>
          <code>
            <Text>{card.tool}</Text>
          </code>
        </p>
      </div>
      <div class="row">
        {card.revision > 1 && <Badge icon="edit">revision {card.revision}</Badge>}
        {card.seats.length > 1 && (
          <Badge title={`One different person for each of: ${card.seats.join(', ')}`}>
            {card.votes.length} of {plural(card.seats.length, 'approval')}
          </Badge>
        )}
        <Status status={card.status} />
        {timed && card.expires_at && <Countdown until={card.expires_at} suffix={card.status === 'pending' ? 'left' : 'to run it'} />}
      </div>
    </header>
  )
}
