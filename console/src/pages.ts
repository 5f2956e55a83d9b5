// Every page of the console, one to a line. A plain `<a href>` to one of them moves there with no reload.

import type { ComponentType } from 'preact'
import { ApprovePage } from './card/ApprovePage'
import { CasePage } from './case/CasePage'
import { ServersPage } from './guard/ServersPage'
import { InboxPage } from './inbox/InboxPage'
import { MemoryPage } from './memory/MemoryPage'
import { ReviewPage } from './memory/ReviewPage'
import { NotificationsPage } from './notify/NotificationsPage'
import { EnrolPage } from './people/EnrolPage'
import { PeoplePage } from './people/PeoplePage'
import { DrillPage } from './receipts/DrillPage'
import { ReceiptPage } from './receipts/ReceiptPage'
import { SessionsPage } from './rescue/SessionsPage'

export interface PageProps {
  /** The values of the path's `:names`. */
  params: Record<string, string>
}

export interface Route {
  path: string
  View: ComponentType<PageProps>
  /** Its name in the header and the palette. */
  nav?: string
  /** No header, and a document of its own, so that the gate can send it with a policy that forbids tools. */
  standalone?: boolean
  /** Shown to someone who is not signed in. */
  open?: boolean
}

/** In the header's order: the day's work, then what is set up once. */
export const pages: Route[] = [
  { path: '/', View: InboxPage, nav: 'Inbox' },
  { path: '/sessions', View: SessionsPage, nav: 'Sessions' },
  { path: '/memory', View: MemoryPage, nav: 'Memory' },
  { path: '/servers', View: ServersPage, nav: 'Servers' },
  { path: '/people', View: PeoplePage, nav: 'People' },
  { path: '/notifications', View: NotificationsPage, nav: 'Notifications' },
  { path: '/drill', View: DrillPage, nav: 'Drill' },
  { path: '/cases/:id', View: CasePage },
  { path: '/cases/:id/receipt', View: ReceiptPage },
  { path: '/approve/:id', View: ApprovePage, standalone: true },
  { path: '/review/:id', View: ReviewPage, standalone: true },
  { path: '/enrol', View: EnrolPage, standalone: true, open: true },
]
