import type { ComponentChildren, JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { Button } from './Button'

interface Props {
  title: string
  onClose: () => void
  /** No heading or padding. The title is still its accessible name. */
  bare?: boolean
  children: ComponentChildren
}

/** A modal dialog that is open for as long as it is rendered. */
export function Dialog({ title, onClose, bare, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null)
  const id = useId()
  useLayoutEffect(() => {
    const opener = document.activeElement
    dialog.current?.showModal()
    dialog.current?.querySelector<HTMLElement>('input, select, textarea, [type=submit]')?.focus()
    return () => {
      if (opener instanceof HTMLElement) setTimeout(() => document.activeElement === document.body && opener.focus())
    }
  }, [])
  return (
    <dialog
      ref={dialog}
      class={bare ? 'dialog bare' : 'dialog'}
      aria-labelledby={id}
      onClose={onClose}
      onMouseDown={(event) => event.target === dialog.current && onClose()}
    >
      <header class={bare ? 'visually-hidden' : 'dialog-head'}>
        <h2 id={id}>{title}</h2>
        {!bare && <Button tone="quiet" icon="close" small aria-label="Close" onClick={onClose} />}
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  )
}
