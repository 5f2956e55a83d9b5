// Keeps what the page shows equal to what the gate has. Reads of one thing never overlap, so an old reply cannot
// overwrite a newer one, and a burst of changes costs two reads.

import { useEffect, useState } from 'preact/hooks'
import { onChange } from './changes'
import { ApiError, read } from './client'

export interface LiveOptions {
  /** Read again only when this case changes. The default is any change; `false` is none but a reconnection. */
  case?: string | false
  /** Also read at this interval, in milliseconds, while the tab can be seen. An agent's reads go on regardless. */
  every?: number
  agent?: boolean
}

export interface Watch {
  /** Settles once a read that began after this call has ended. */
  refresh(): Promise<void>
  stop(): void
}

const PAUSE_MS = 200
const RETRY_MS = 3000

/**
 * Runs `load`, which must not reject, now and whenever its subject may have changed. If it gives back the error that it
 * met, and that may pass by itself, it is run again soon.
 */
export function watch(load: () => Promise<ApiError | void>, options: LiveOptions): Watch {
  let last: Promise<unknown> = Promise.resolve()
  let queued: Promise<void> | undefined
  let stopped = false
  let retry: ReturnType<typeof setTimeout> | undefined
  const refresh = (): Promise<void> => {
    if (queued) return queued
    queued = last.then(async () => {
      queued = undefined
      clearTimeout(retry)
      const error = stopped ? undefined : await load()
      if (error && (error.status === 0 || error.status >= 500)) retry = setTimeout(refresh, RETRY_MS)
    })
    last = queued.then(() => new Promise((paused) => setTimeout(paused, PAUSE_MS)))
    return queued
  }
  const unlisten = onChange((id) => {
    if (id === undefined || options.case === undefined || options.case === id) void refresh()
  })
  const poll = (): void => {
    if (options.every && (options.agent || !document.hidden)) void refresh()
  }
  const timer = options.every ? setInterval(poll, options.every) : undefined
  document.addEventListener('visibilitychange', poll)
  void refresh()
  return {
    refresh,
    stop() {
      stopped = true
      unlisten()
      clearInterval(timer)
      document.removeEventListener('visibilitychange', poll)
    },
  }
}

/** After a failed read, `data` is still the last good reply. */
export interface Live<T> {
  data?: T
  error?: ApiError
}

/** The reply to a GET of `path`, kept fresh. */
export function useLive<T>(path: string | undefined, options: LiveOptions = {}): Live<T> {
  const [state, setState] = useState<Live<T> & { path?: string }>({})
  useEffect(() => {
    if (path === undefined) return
    let current = true
    const watching = watch(async () => {
      try {
        const data = await read<T>(path, { agent: options.agent })
        if (current) setState({ path, data })
      } catch (thrown) {
        const error = ApiError.from(thrown)
        if (current) setState((old) => ({ ...(old.path === path && old), path, error }))
        return error
      }
    }, options)
    return () => {
      current = false
      watching.stop()
    }
  }, [path, options.case, options.every, options.agent])
  return state.path === path ? state : {}
}
