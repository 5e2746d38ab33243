// Go's linker leaves every run of eight zeros out of a module's data, which cuts it into some
// 65,000 segments. Their offsets hardly compress, and cost a tenth of the download.

const dataSection = 11;
const headerBytes = 8;

/** Returns the module with the same data in one segment. */
export function joinSegments(module) {
  let at = headerBytes;
  const number = () => {
    let value = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      value += (module[at] & 0x7f) * 2 ** shift;
      more = module[at++] >= 0x80;
    }
    return value;
  };
  while (module[at++] !== dataSection) {
    const size = number();
    at += size;
  }
  const before = module.subarray(0, at);
  number();
  const segments = Array.from({ length: number() }, () => {
    at += 2; // memory 0, i32.const
    const offset = number();
    at++; // end
    const size = number();
    at += size;
    return { offset, bytes: module.subarray(at - size, at) };
  });

  const [first, last] = [segments[0], segments.at(-1)];
  const data = Buffer.alloc(last.offset + last.bytes.length - first.offset);
  for (const { offset, bytes } of segments) data.set(bytes, offset - first.offset);
  const head = [1, 0, 0x41, ...encoded(first.offset), 0x0b, ...encoded(data.length)];
  const size = encoded(head.length + data.length);
  return Buffer.concat([before, Buffer.from([...size, ...head]), data, module.subarray(at)]);
}

/** LEB128 in five bytes, which reads the same signed and unsigned. */
function encoded(value) {
  return [0, 7, 14, 21, 28].map((shift) => ((value >> shift) & 0x7f) | (shift < 28 ? 0x80 : 0));
}
