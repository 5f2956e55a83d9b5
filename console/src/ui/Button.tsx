import type { ButtonHTMLAttributes, JSX } from 'preact'
import { Icon, type IconName } from './Icon'

type Props = ButtonHTMLAttributes<HTMLButtonElement> & {
  tone?: 'primary' | 'danger' | 'quiet'
  icon?: IconName
  small?: boolean
}

export function Button({ tone, icon, small, children, ...rest }: Props): JSX.Element {
  return (
    <button type="button" class={['button', tone, small && 'small'].filter(Boolean).join(' ')} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  )
}
