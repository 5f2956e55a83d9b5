// Keys that work on every page. None of them decides anything: a card handles its own keys, once it has the focus.

import { useEffect } from 'preact/hooks'
import { paletteOpen } from './Palette'

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl'

export function isTyping(event: KeyboardEvent): boolean {
  return event.target instanceof Element && !!event.target.closest('input, textarea, select, dialog')
}

function onKey(event: KeyboardEvent): void {
  const modified = event.ctrlKey || event.metaKey
  if (modified && event.key === 'k') {
    event.preventDefault()
    paletteOpen.value = !paletteOpen.value
  } else if (!modified && !event.altKey && !isTyping(event) && (event.key === 'j' || event.key === 'k')) {
    const cards = [...document.querySelectorAll<HTMLElement>('.card')]
    const here = cards.findIndex((card) => card.contains(document.activeElement))
    cards[Math.max(0, here + (event.key === 'j' ? 1 : -1))]?.focus()
  }
}

export function useShortcuts(): void {
  useEffect(() => {
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])
}
