const row = (label, cents) => `${label.padEnd(12)}${(cents / 100).toFixed(2).padStart(8)}`;

export function bill(items) {
  const total = items.reduce((sum, { cents }) => sum + cents, 0);
  return [...items.map(({ name, cents }) => row(name, cents)), row("Total", total)].join("\n");
}
