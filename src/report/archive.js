// Bundles files into an uncompressed zip archive, since a browser lets a click start only one download.
"use strict";

function crc32(bytes) {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

// The parts of a zip archive of [name, bytes]. Its fields are given in 16-bit words.
function zip(files) {
  const long = (value) => [value & 0xffff, value >>> 16];
  const words = (...values) => new Uint16Array(values.flat());
  const size = (parts) => parts.reduce((sum, part) => sum + part.byteLength, 0);
  const [entries, directory] = [[], []];
  for (const [text, bytes] of files) {
    const name = new TextEncoder().encode(text);
    const FIRST_DAY = 0x21;
    const header = [10, 0, 0, 0, FIRST_DAY, ...long(crc32(bytes)), ...long(bytes.length), ...long(bytes.length), name.length, 0];
    directory.push(words(long(0x02014b50), 10, header, 0, 0, 0, 0, 0, long(size(entries))), name);
    entries.push(words(long(0x04034b50), header), name, bytes);
  }
  const end = words(long(0x06054b50), 0, 0, files.length, files.length, long(size(directory)), long(size(entries)), 0);
  return [...entries, ...directory, end];
}
