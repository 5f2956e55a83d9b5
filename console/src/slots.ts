// Where a feature adds to the shared pages, one to a line. A component with nothing to show returns `null`.

import type { ComponentType } from 'preact'
import type { Card, CaseDetail } from './api/types'
import { DemoBanner, DemoControls, DemoScenarios } from './demo/Demo'
import { AllPermissions, Permissions } from './guard/Permissions'
import { Permit } from './guard/Permit'
import { ServerAlerts } from './guard/ServersPage'
import { Succession } from './guard/Succession'
import { FailingChannels } from './notify/FailingChannels'
import { ReceiptLink } from './receipts/ReceiptPage'
import { Authority, MemoryOfCase, RecallForCase } from './memory/InCase'
import { ReviewQueue } from './memory/MemoryList'
import { Exceptions } from './people/Exceptions'
import { FreezeBanner, FreezeButton } from './people/Freeze'
import { PasskeySignIn, ProofBadge, ProofBanner } from './people/Proof'
import { ProviderSignIn } from './people/ProviderSignIn'
import { Rescue } from './rescue/Rescue'

/** At the right of the header, on standalone pages too. */
export const headerSlots: ComponentType[] = [
  ProofBadge,
  FreezeButton,
]

/** Across the page, under the header. */
export const bannerSlots: ComponentType[] = [
  DemoBanner,
  FreezeBanner,
  ProofBanner,
]

/** Further ways to sign in. */
export const signInSlots: ComponentType[] = [
  ProviderSignIn,
  PasskeySignIn,
]

/** In the inbox, between the waiting decisions and the cases. */
export const inboxSlots: ComponentType[] = [
  AllPermissions,
  ServerAlerts,
  FailingChannels,
  ReviewQueue,
  DemoScenarios,
]

/** On a decision card, above its buttons. */
export const cardSlots: ComponentType<{ card: Card }>[] = [
  Permit,
  Exceptions,
]

export interface CaseSlot {
  /** The default is every playbook. */
  playbook?: string
  /** Beside the title, under the decisions, or at the top of the side column. */
  place: 'actions' | 'main' | 'side'
  View: ComponentType<{ detail: CaseDetail }>
}

export const caseSlots: CaseSlot[] = [
  { place: 'actions', View: Succession },
  { place: 'main', View: Permissions },
  { place: 'actions', View: DemoControls },
  { place: 'actions', View: ReceiptLink },
  { playbook: 'mitigation', place: 'side', View: Authority },
  { place: 'main', View: MemoryOfCase },
  { playbook: 'mitigation', place: 'main', View: RecallForCase },
  { playbook: 'rescue', place: 'main', View: Rescue },
]
