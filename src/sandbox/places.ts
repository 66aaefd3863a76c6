import { SourceMap, type SourceMapping } from 'node:module'
import { SCRIPT_FILE } from './protocol.ts'

const FRAME = new RegExp(`${SCRIPT_FILE}:(\\d+):(\\d+)`, 'g')
const IN_PACKAGE = /(^|\/)node_modules\//

/** Turns the engine's stack traces into places in the user's files. */
export class Places {
  readonly #text: string
  #map: SourceMap | undefined

  constructor(sourceMap: string) {
    this.#text = sourceMap
  }

  /** The innermost frame that is the user's own, or else the innermost in a package. */
  of(stack: string | undefined): string | undefined {
    let inPackage: string | undefined
    for (const [, line, column] of stack?.matchAll(FRAME) ?? []) {
      this.#map ??= new SourceMap(JSON.parse(this.#text))
      const entry: Partial<SourceMapping> = this.#map.findEntry(Number(line) - 1, Number(column) - 1)
      // The bundler's own lines have no entry, and get that of an earlier one.
      if (entry.generatedLine !== Number(line) - 1) continue
      const { originalSource, originalLine, originalColumn } = entry as SourceMapping
      const place = `${originalSource}:${originalLine + 1}:${originalColumn + 1}`
      if (!IN_PACKAGE.test(originalSource)) return place
      inPackage ??= place
    }
    return inPackage
  }
}
