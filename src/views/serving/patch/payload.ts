// The payloads of `mode: patch`. A version is the hash of a document's text, so a patch whose `base` is a
// reader's version fits, wherever the reader has that version from and however often the patch comes.

import { documentValue, hashOfValue } from '../../stored/document-row.ts'
import { jsonPatch } from './diff.ts'

export interface Version {
  readonly text: string
  readonly hash: string
}

export function versionOf(text: string): Version {
  return { text, hash: hashOfValue(documentValue(text)) }
}

export function wholePayload({ text, hash }: Version): string {
  return `{"op":"r","before":null,"after":${text},"version":"${hash}"}`
}

/** A patch on the version that readers have, if there is one and the patch is smaller than the document. */
export function patchPayload(base: Version | undefined, next: Version): string {
  // A stored text that is not the one emitted, as in a damaged store, would give a patch that misleads.
  if (!base || versionOf(base.text).hash !== base.hash) return wholePayload(next)
  const patch = jsonPatch(base.text, next.text)
  const payload = `{"op":"u","patch":${patch},"base":"${base.hash}","version":"${next.hash}"}`
  const whole = wholePayload(next)
  const isSmaller =
    Buffer.byteLength(patch) < Buffer.byteLength(next.text) &&
    Buffer.byteLength(payload) < Buffer.byteLength(whole)
  return isSmaller ? payload : whole
}
