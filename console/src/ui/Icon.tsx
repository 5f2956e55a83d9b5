// Line icons on a 24-unit grid. They decorate: the words beside them carry the meaning.

import type { JSX } from 'preact'

const PATHS = {
  agent: 'M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z',
  alert: 'M12 4 2.5 20h19zM12 10v4m0 3v.01',
  arrow: 'M4 12h16m-6-6 6 6-6 6',
  back: 'm15 5-7 7 7 7',
  check: 'm4 12.5 5 5L20 6.5',
  clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 4.5V12l3 2',
  close: 'M6 6l12 12M18 6 6 18',
  download: 'M12 4v11m-5-5 5 5 5-5M5 20h14',
  edit: 'm4 20 1-4.5L16.5 4 20 7.5 8.5 19z',
  eye: 'M2 12s3.5-7 10-7 10 7 10 7-3.5 7-10 7S2 12 2 12zm10-3a3 3 0 1 0 0 6 3 3 0 0 0 0-6z',
  forward: 'm9 5 7 7-7 7',
  gate: 'M12 3 4.5 6v6c0 4.5 3 7.5 7.5 9 4.5-1.5 7.5-4.5 7.5-9V6z',
  inbox: 'M3 13l3-8h12l3 8v6H3zm0 0h5l1.5 3h5l1.5-3h5',
  key: 'M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.5 1.5L20 4m-3.5 3.5 3 3',
  lock: 'M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3',
  logo: 'm5 10.5 4.5 4.5L19 4.5M5 20h14',
  pause: 'M8 5v14m8-14v14',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20.5c1-3.5 4-5 7.5-5s6.5 1.5 7.5 5',
  play: 'M7 4.5v15L19 12z',
  plus: 'M12 5v14M5 12h14',
  reset: 'M4 4v5h5M4.5 9A8 8 0 1 1 4 13',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 21 21',
  source: 'M3 12h4l3-7 4 14 3-7h4',
  stop: 'M8.5 3h7L21 8.5v7L15.5 21h-7L3 15.5v-7zM8 12h8',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
