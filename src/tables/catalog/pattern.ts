import { isTopicFilter, isTopicName, matches } from '../../mqtt/topic.ts'

const CAPTURE = /^\{([^{}]+)\}$/

/** A topic filter in which a level may also be `{field}`: that matches as `+` does, and fills the field. */
export class Pattern {
  readonly text: string
  readonly filter: string
  readonly captures: readonly (readonly [field: string, level: number])[]

  constructor(text: string) {
    const levels = text.split('/')
    this.text = text
    this.filter = levels.map((level) => (CAPTURE.test(level) ? '+' : level)).join('/')
    this.captures = levels.flatMap((level, at) => (CAPTURE.test(level) ? [[level.slice(1, -1), at]] : []))
  }

  get isValid(): boolean {
    return isTopicFilter(this.filter) && !/[{}]/.test(this.filter) && !this.filter.startsWith('$share/')
  }

  /** The captured levels, or undefined if the topic does not match. */
  match(topic: string): [field: string, level: string][] | undefined {
    if (!matches(this.filter, topic)) return undefined
    const levels = topic.split('/')
    return this.captures.map(([field, at]) => [field, levels[at] as string])
  }

  /** The one topic that it stands for, given these fields. Undefined if there is none, or more than one. */
  fill(textOf: (field: string) => string | undefined): string | undefined {
    const levels = this.filter.split('/')
    for (const [field, at] of this.captures) {
      const level = textOf(field)
      if (level === undefined || level.includes('/')) return undefined
      levels[at] = level
    }
    const topic = levels.join('/')
    return isTopicName(topic) ? topic : undefined
  }
}
