// Numbers the orders. One on hold fails until another has lifted all holds.
export default async function number({ key, payload }, caches) {
  const counts = caches('counts')
  const { id, onHold, liftsHolds } = payload.after ?? {}
  if (id === undefined) return []
  if (liftsHolds) await counts.set('lifted', true)
  if (onHold && !(await counts.get('lifted'))) throw new Error('the order is on hold')
  const seen = await counts.get('all')
  const nth = (seen?.value ?? 0) + 1
  await (seen ? counts.update('all', nth, seen.v) : counts.set('all', nth))
  return [{ key, payload: { op: 'c', after: { id, nth } } }]
}
