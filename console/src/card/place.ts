// Where a proposal's card is to be found, and whether it is standing still.

import { signal } from '@preact/signals'

const SETTLING_MS = 800
let settling: ReturnType<typeof setTimeout> | undefined

/** A card has just left the page, so another's Approve may have slid under a finger that was meant for it. */
export const cardsMoving = signal(false)

export function noteCardLeft(): void {
  cardsMoving.value = true
  clearTimeout(settling)
  settling = setTimeout(() => (cardsMoving.value = false), SETTLING_MS)
}

export function cardLink(proposal: { id: string; case: string }): string {
  return `/cases/${proposal.case}#proposal-${proposal.id}`
}

export function cardElement(id: string): HTMLElement | null {
  return document.getElementById(`proposal-${id}`)
}
