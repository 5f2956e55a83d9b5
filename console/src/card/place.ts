// Where a proposal's card is to be found.

export function cardLink(proposal: { id: string; case: string }): string {
  return `/cases/${proposal.case}#proposal-${proposal.id}`
}

export function cardElement(id: string): HTMLElement | null {
  return document.getElementById(`proposal-${id}`)
}
