const TRAPPED = new URL('storage.js', import.meta.url).href

/** Puts storage.js in the place of the paired storage. */
export function resolve(specifier, context, next) {
  const isReplaced = specifier.endsWith('/paired-storage.js') && context.parentURL !== TRAPPED
  return next(isReplaced ? TRAPPED : specifier, context)
}
