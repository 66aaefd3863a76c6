// Decimals and times as the servers store them, each turned into the text that the servers print.

/** The bytes that hold up to nine decimal digits. */
const GROUP_BYTES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4]
const GROUP_DIGITS = 9

function padded(number: number, digits = 2): string {
  return String(number).padStart(digits, '0')
}

/** The digits of each group, from the point outwards. */
function groupsOf(digits: number): number[] {
  const full: number[] = Array(Math.floor(digits / GROUP_DIGITS)).fill(GROUP_DIGITS)
  return digits % GROUP_DIGITS ? [...full, digits % GROUP_DIGITS] : full
}

/** A decimal is groups of digits, big-endian, with the first bit flipped, and every bit if it is negative. */
export function decimalForm(
  precision: number,
  scale: number,
): { size: number; read: (buffer: Buffer, start: number) => string } {
  const groups = [...groupsOf(precision - scale).reverse(), ...groupsOf(scale)]
  const read = (buffer: Buffer, start: number): string => {
    const flip = buffer.readUInt8(start) & 0x80 ? 0 : 0xff
    let at = start
    let digits = ''
    for (const count of groups) {
      let group = 0
      for (const end = at + (GROUP_BYTES[count] as number); at < end; at++) {
        group = group * 256 + ((buffer[at] as number) ^ flip ^ (at === start ? 0x80 : 0))
      }
      digits += padded(group, count)
    }
    const whole = digits.slice(0, precision - scale).replace(/^0+/, '') || '0'
    return `${flip ? '-' : ''}${whole}${scale ? `.${digits.slice(-scale)}` : ''}`
  }
  return { size: groups.reduce((sum, count) => sum + (GROUP_BYTES[count] as number), 0), read }
}

/** A fraction of a second takes a byte for every two digits. */
export function fractionSize(digits: number): number {
  return Math.ceil(digits / 2)
}

function fractionAt(buffer: Buffer, start: number, end: number): string {
  return end > start ? `.${padded(buffer.readUIntBE(start, end - start), 2 * (end - start))}` : ''
}

/** From the hours, six bits of minutes and six of seconds. */
export function clockOf(bits: number): string {
  return `${padded(bits >> 12)}:${padded((bits >> 6) & 63)}:${padded(bits & 63)}`
}

/** From the count of months at thirteen a year, five bits of days and seventeen of the clock. */
export function datetimeOf(bits: number): string {
  const days = Math.floor(bits / 2 ** 17)
  const months = days >> 5
  return `${padded(Math.floor(months / 13), 4)}-${padded(months % 13)}-${padded(days & 31)} ${clockOf(bits % 2 ** 17)}`
}

export function readDate(buffer: Buffer, start: number): string {
  const bits = buffer.readUIntLE(start, 3)
  return `${padded(bits >> 9, 4)}-${padded((bits >> 5) & 15)}-${padded(bits & 31)}`
}

export function readDatetime(buffer: Buffer, start: number, end: number): string {
  return datetimeOf(buffer.readUIntBE(start, 5) - 2 ** 39) + fractionAt(buffer, start + 5, end)
}

export function readTimestamp(buffer: Buffer, start: number, end: number): string {
  const seconds = buffer.readUInt32BE(start)
  const fraction = fractionAt(buffer, start + 4, end)
  if (seconds === 0 && Number(fraction) === 0) return '0000-00-00 00:00:00'
  return new Date(seconds * 1000).toISOString().slice(0, 19) + fraction
}

/** The clock and its fraction are one number, counted from the middle of its range. */
export function readTime(buffer: Buffer, start: number, digits: number): string {
  const size = fractionSize(digits)
  const unit = 256 ** size
  const signed = buffer.readUIntBE(start, 3 + size) - 2 ** 23 * unit
  const span = Math.abs(signed)
  const fraction = digits ? `.${padded(span % unit, 2 * size).slice(0, digits)}` : ''
  return `${signed < 0 ? '-' : ''}${clockOf(Math.floor(span / unit))}${fraction}`
}
