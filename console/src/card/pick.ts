// A proposal that is a question: the person fills one argument from a short list.

import { isObject, parseJson, writeJson } from '../api/json'
import type { Card } from '../api/types'
import { optionLabel } from '../form/FieldControls'
import { fieldsOf } from '../form/fields'

export interface Pick {
  fill: string
  /** The argument that the options came from, where the buttons show all of it. */
  from?: string
  options: { json: string; label: string; hint?: string }[]
}

const MOST_OPTIONS = 8

function isOption(option: unknown): option is { label: string; hint?: string } {
  return isObject(option) && typeof option.label === 'string' && ['string', 'undefined'].includes(typeof option.hint)
}

export function pickOf(card: Card): Pick | undefined {
  const unset = card.fills.filter((name) => !Object.hasOwn(card.args_text, name))
  const options = parseJson(card.args_text.options ?? 'null')
  if (unset.includes('choice') && Array.isArray(options) && options.length > 0 && options.every(isOption)) {
    const whole = options.every((option) => Object.keys(option).every((key) => key === 'label' || key === 'hint'))
    return {
      fill: 'choice',
      from: whole ? 'options' : undefined,
      options: options.map(({ label, hint }) => ({ json: writeJson(label), label, hint })),
    }
  }
  const field = fieldsOf(card.schema).find(({ name, kind, options }) => unset.includes(name) && kind === 'choice' && options.length <= MOST_OPTIONS)
  return field && { fill: field.name, options: field.options.map((json) => ({ json, label: optionLabel(json) })) }
}
