// Any JSON value, laid out for a person. Nothing is left out or rounded, and a box that scrolls says how much it holds.

import type { ComponentChildren, JSX } from 'preact'
import { isObject, writeJson } from '../api/json'
import type { DiffLine } from './diff'
import { label, plural, Text } from './Text'

const DEEPEST = 4
const MOST_ROWS = 200
const MOST_COLUMNS = 9
const LONG_LINES = 32
const LONG_CHARACTERS = 2400

interface Props {
  value: unknown
  /** The value is an argument: its keys are shown as they were sent, and no list of it is read as a diff. */
  literal?: boolean
  depth?: number
}

export function Value({ value, literal, depth = 0 }: Props): JSX.Element {
  if (typeof value === 'string') return value === '' ? <Nothing>empty text</Nothing> : <Prose text={value} />
  if (typeof value !== 'object' || value === null) return <span class="scalar">{String(value ?? null)}</span>
  const size = Object.keys(value).length
  if (size === 0) return <Nothing>none</Nothing>
  if (!literal && isDiff(value)) return <Diff lines={value} />
  if (depth >= DEEPEST || size > MOST_ROWS) return <Code text={writeJson(value, 2)} />
  const inner = (item: unknown): JSX.Element => <Value value={item} literal={literal} depth={depth + 1} />
  const name = (key: string): ComponentChildren => (literal ? <Text>{key}</Text> : label(key))
  if (!Array.isArray(value)) return <Pairs pairs={Object.entries(value).map(([key, item]) => [name(key), inner(item)])} />

  const columns = value.every(isObject) ? [...new Set(value.flatMap((row) => Object.keys(row)))] : []
  if (columns.length > 0 && columns.length <= MOST_COLUMNS) {
    const cells = (row: Record<string, unknown>): ComponentChildren[] => columns.map((key) => Object.hasOwn(row, key) && inner(row[key]))
    return <Table columns={columns.map(name)} rows={value.map(cells)} />
  }
  const short = value.every((item) => typeof item !== 'object' && /^\S{1,40}$/.test(String(item)))
  return (
    <ul class={short ? 'chips' : 'bullets'}>
      {value.map((item) => (
        <li>{inner(item)}</li>
      ))}
    </ul>
  )
}

function Nothing({ children }: { children: string }): JSX.Element {
  return <em class="muted">{children}</em>
}

function Prose({ text }: { text: string }): JSX.Element {
  return (
    <Bounded lines={text.split('\n').length} characters={text.length}>
      <span class={/^\S{1,40}$/.test(text) ? 'prose word' : 'prose'}>
        <Text>{text}</Text>
      </span>
    </Bounded>
  )
}

export function Code({ text }: { text: string }): JSX.Element {
  return (
    <Bounded lines={text.split('\n').length} characters={text.length}>
      <pre class="code">
        <Text>{text}</Text>
      </pre>
    </Bounded>
  )
}

function Bounded({ lines, characters, children }: { lines: number; characters: number; children: JSX.Element }): JSX.Element {
  if (lines <= LONG_LINES && characters <= LONG_CHARACTERS) return children
  return (
    <div>
      <div class="bounded" tabIndex={0}>
        {children}
      </div>
      <small class="muted">
        {plural(lines, 'line')}, {plural(characters, 'character')}. Scroll to read it all.
      </small>
    </div>
  )
}

export function Pairs({ pairs }: { pairs: [ComponentChildren, ComponentChildren][] }): JSX.Element {
  return (
    <dl class="pairs">
      {pairs.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}

export function Table({ columns, rows }: { columns: ComponentChildren[]; rows: ComponentChildren[][] }): JSX.Element {
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

const SIGNS = { kept: ' ', added: '+', removed: '−' }

function isDiff(value: unknown): value is DiffLine[] {
  const isLine = (line: unknown): boolean =>
    isObject(line) && Object.keys(line).length === 2 && typeof line.text === 'string' && Object.hasOwn(SIGNS, String(line.change))
  return Array.isArray(value) && value.every(isLine)
}

export function Diff({ lines }: { lines: DiffLine[] }): JSX.Element {
  return (
    <Bounded lines={lines.length} characters={lines.reduce((sum, line) => sum + line.text.length, 0)}>
      <div class="diff">
        {lines.map(({ change, text }) => {
          const Line = change === 'added' ? 'ins' : change === 'removed' ? 'del' : 'span'
          return (
            <Line data-sign={SIGNS[change]}>
              <Text>{text}</Text>
            </Line>
          )
        })}
      </div>
    </Bounded>
  )
}
