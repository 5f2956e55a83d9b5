// What a person has typed and not yet sent. It outlives a reload, and ends with the tab or at sign-out.

import { useMemo, useState } from 'preact/hooks'

/** State that is kept under `key`. Setting `undefined` throws the draft away. */
export function useDraft<T>(key: string): [T | undefined, (draft: T | undefined) => void] {
  const name = `draft:${key}`
  const kept = useMemo(() => ({ draft: (JSON.parse(sessionStorage.getItem(name) ?? 'null') ?? undefined) as T | undefined }), [name])
  const [, redraw] = useState({})
  const set = (draft: T | undefined): void => {
    kept.draft = draft
    redraw({})
    try {
      if (draft === undefined) sessionStorage.removeItem(name)
      else sessionStorage.setItem(name, JSON.stringify(draft))
    } catch {
      // A draft too large for the browser's storage must not stop the typing.
    }
  }
  return [kept.draft, set]
}
