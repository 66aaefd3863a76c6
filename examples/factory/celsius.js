// The oven's sensor reports in Fahrenheit. The payload stays as it came, and the field is always in Celsius.
export default function celsius(record) {
  const { value, unit } = record.source_payload
  if (typeof value !== 'number') throw new Error('the reading has no value')
  record.celsius = unit === 'F' ? Math.round((value - 32) / 0.18) / 10 : value
}
