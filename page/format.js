// Numbers as people read them. These follow user/base/units.cpp.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @type {(value: number, unit: string) => string} */
const threeDigits = (value, unit) => `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;

/** @type {(seconds: number) => string} */
export function humanSeconds(seconds) {
  if (seconds === 0) return "0 s";
  if (seconds < 0) return `-${humanSeconds(-seconds)}`;
  if (seconds < 999.5e-6) return `${Math.round(seconds * 1e6)} us`;
  if (seconds < 999.5e-3) return threeDigits(seconds * 1e3, "ms");
  if (seconds < 99.95) return threeDigits(seconds, "s");
  const whole = Math.round(seconds);
  const twoDigits = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${twoDigits(whole % 60)}s`;
  return `${Math.floor(whole / 3600)}h ${twoDigits((whole % 3600) / 60)}m`;
}

/** @type {(value: Value, unit: Unit) => string} */
export function human(value, unit) {
  if (value === null) return "-";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string" || unit === "id") return String(value);
  if (unit === "seconds" || unit === "moment") return humanSeconds(value);
  if (unit === "number") return value.toFixed(2);
  if (unit === "share") return `${(100 * value).toFixed(value < 0.0995 ? 1 : 0)}%`;
  if (unit === "count") return grouped.format(value);
  if (value < 0) return `-${human(-value, unit)}`;
  const power = [1000, 999.5 * 2 ** 10, 999.5 * 2 ** 20, 999.5 * 2 ** 30].filter(
    (least) => value >= least,
  ).length;
  return power === 0 ? `${Math.round(value)} B` : threeDigits(value / 1024 ** power, `${" KMGT"[power]}iB`);
}

/** @type {(count: number, one: string) => string} */
export const counted = (count, one) => `${grouped.format(count)} ${one}${count === 1 ? "" : "s"}`;

/**
 * Cuts the middle out, since names differ at their ends.
 * @type {(text: string, width: number) => string}
 */
export function elide(text, width) {
  if (text.length <= width) return text;
  const head = Math.floor((width - 1) / 3);
  return `${text.slice(0, head)}\u2026${text.slice(text.length - (width - 1 - head))}`;
}
