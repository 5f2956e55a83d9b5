// The gate's shapes, generated from its OpenAPI document by `npm run types`.

import type { components } from './schema'

/** Any of them by name, as in `Shapes['Receipt']`. */
export type Shapes = components['schemas']

export type ActorKind = Shapes['ActorKind']
export type Answer = Shapes['Answer']
export type Card = Shapes['Card']
export type CaseDetail = Shapes['CaseDetail']
export type CaseSummary = Shapes['CaseSummary']
export type Entry = Shapes['Entry']
export type Me = Shapes['Me']
export type Moment = Shapes['Moment']
export type Offered = Shapes['Offered']
export type Outcome = Shapes['Outcome']
export type PanelOutline = Shapes['PanelOutline']
export type PlaybookSummary = Shapes['PlaybookSummary']
export type Surface = Shapes['Surface']
export type ToolOutline = Shapes['ToolOutline']
export type Withheld = Shapes['Withheld']
