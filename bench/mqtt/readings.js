// What the publishers send. Each is a machine with a topic of its own, and numbers its readings from 0.

export const PUBLISHERS = 100
export const ALL_TOPICS = 'plant/+/reading'

/** A payload holds its number plus this, so that all have one length. */
export const FIRST_SERIAL = 1_000_000_000

/** @param {number} publisher */
export function machineOf(publisher) {
  return `press-${String(publisher).padStart(3, '0')}`
}

/** @param {number} publisher */
export function topicOf(publisher) {
  return ALL_TOPICS.replace('+', machineOf(publisher))
}

/**
 * @param {number} publisher
 * @param {number} number
 */
export function payloadOf(publisher, number) {
  return `{"machine":"${machineOf(publisher)}","serial":${FIRST_SERIAL + number},"celsius":71.5,"state":"running"}`
}

/**
 * Throws unless these are exactly the acknowledged readings, and each publisher's are in order.
 * @param {Iterable<{ topic: string, payload: string }> | AsyncIterable<{ topic: string, payload: string }>} readings
 * @param {readonly number[]} acknowledged How many of each publisher.
 * @returns {Promise<number>} Their number.
 */
export async function compareReadings(readings, acknowledged) {
  const publishers = new Map(acknowledged.map((_, publisher) => [topicOf(publisher), publisher]))
  const counts = acknowledged.map(() => 0)
  for await (const { topic, payload } of readings) {
    const publisher = publishers.get(topic)
    if (publisher === undefined || payload !== payloadOf(publisher, counts[publisher]++))
      throw new Error(`A reading of ${topic} is wrong or out of order: ${payload}`)
  }
  for (const [publisher, count] of counts.entries()) {
    if (count === acknowledged[publisher]) continue
    throw new Error(
      `${topicOf(publisher)} has ${count} readings, and ${acknowledged[publisher]} were acknowledged.`,
    )
  }
  return totalOf(counts)
}

/** @param {readonly number[]} counts */
export function totalOf(counts) {
  return counts.reduce((sum, count) => sum + count, 0)
}
