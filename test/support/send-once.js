/**
 * Sends to one partition at a time. The library repeats a whole request if one partition refuses it, as those of a new
 * topic may, and the others then get their messages twice. A message that names no partition goes alone.
 */
export async function sendOnce(producer, messages) {
  const requests = new Map()
  for (const message of messages) {
    const place = message.partition === undefined ? message : `${message.topic} ${message.partition}`
    if (!requests.has(place)) requests.set(place, [])
    requests.get(place).push(message)
  }
  for (const request of requests.values()) await producer.send({ messages: request })
}
