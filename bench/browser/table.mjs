export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export const ms = (value) => `${value.toFixed(value < 10 ? 2 : 1)} ms`;
export const times = (value) => `${value.toFixed(value < 10 ? 2 : 1)}x`;

export function printRow({ work, ours, peer = "", ratio = "", target = "", met }) {
  const verdict = met === undefined ? "" : met ? "met" : "MISSED";
  console.log(work.padEnd(40), ours.padEnd(22), peer.padEnd(34), ratio.padEnd(8), target.padEnd(16), verdict);
}

/** Runs each contender in turn, again and again, and returns the median of what each gave. */
export async function interleave(contenders, rounds, warmUp = 5) {
  const samples = contenders.map(() => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (const [i, run] of contenders.entries()) {
      const sample = await run(round + warmUp);
      if (round >= 0) samples[i].push(sample);
    }
  }
  return samples.map(median);
}
