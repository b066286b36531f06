// MD5, SHA-1, SHA-2 and HMAC, from bytes to bytes.

/** The message in whole blocks, with its length at the end. */
function padded(bytes, blockSize, isLittleEndian) {
  const all = new Uint8Array(Math.ceil((bytes.length + 1 + blockSize / 8) / blockSize) * blockSize);
  all.set(bytes);
  all[bytes.length] = 0x80;
  const view = new DataView(all.buffer);
  view.setBigUint64(all.length - 8, BigInt(bytes.length) * 8n, isLittleEndian);
  return view;
}

function bytesOf(words, isLittleEndian) {
  const view = new DataView(new ArrayBuffer(words.length * 4));
  words.forEach((word, index) => view.setInt32(index * 4, word, isLittleEndian));
  return new Uint8Array(view.buffer);
}

const left = (word, count) => (word << count) | (word >>> (32 - count));
const added = (state, words) => state.map((word, index) => (word + words[index]) | 0);
const START = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
const MD5_SHIFTS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];

function md5(bytes) {
  const view = padded(bytes, 64, true);
  let state = START.slice(0, 4);
  for (let at = 0; at < view.byteLength; at += 64) {
    let [a, b, c, d] = state;
    for (let i = 0; i < 64; i++) {
      const round = i >> 4;
      const mixed = [(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)][round];
      const word = view.getInt32(at + ([i, 5 * i + 1, 3 * i + 5, 7 * i][round] % 16) * 4, true);
      const sum = (a + mixed + word + Math.floor(Math.abs(Math.sin(i + 1)) * 2 ** 32)) | 0;
      [a, b, c, d] = [d, (b + left(sum, MD5_SHIFTS[round * 4 + (i % 4)])) | 0, b, c];
    }
    state = added(state, [a, b, c, d]);
  }
  return bytesOf(state, true);
}

function sha1(bytes) {
  const view = padded(bytes, 64);
  let state = START;
  for (let at = 0; at < view.byteLength; at += 64) {
    let [a, b, c, d, e] = state;
    for (let i = 0, w = []; i < 80; i++) {
      w[i] = i < 16 ? view.getInt32(at + i * 4) : left(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
      const round = Math.floor(i / 20);
      const mixed = [(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d][round];
      const constant = [0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6][round];
      [a, b, c, d, e] = [(left(a, 5) + mixed + e + constant + w[i]) | 0, a, left(b, 30), c, d];
    }
    state = added(state, [a, b, c, d, e]);
  }
  return bytesOf(state);
}

const PRIMES = [];
for (let n = 2n; PRIMES.length < 80; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);

/** The first 64 bits of the fraction of a prime's root, which is how SHA-2 defines its constants. */
function fraction(prime, degree) {
  const scaled = prime << (64n * degree);
  let root = 1n << 69n;
  for (;;) {
    const next = ((degree - 1n) * root + scaled / root ** (degree - 1n)) / degree;
    if (next >= root) return BigInt.asUintN(64, root);
    root = next;
  }
}

const CUBE_ROOTS = PRIMES.map((prime) => fraction(prime, 3n));
const SQUARE_ROOTS = PRIMES.slice(0, 16).map((prime) => fraction(prime, 2n));
const NARROW = { bits: 32, rounds: 64, turns: [[7n, 18n, 3n], [17n, 19n, 10n], [2n, 13n, 22n], [6n, 11n, 25n]] };
const WIDE = { bits: 64, rounds: 80, turns: [[1n, 8n, 7n], [19n, 61n, 6n], [28n, 34n, 39n], [14n, 18n, 41n]] };

function sha2({ bits, rounds, turns }, start, size) {
  const width = BigInt(bits);
  const cut = (word) => BigInt.asUintN(bits, word);
  const right = (word, count) => (word >> count) | (word << (width - count));
  const small = (word, [x, y, z]) => right(word, x) ^ right(word, y) ^ (word >> z);
  const big = (word, [x, y, z]) => right(word, x) ^ right(word, y) ^ right(word, z);
  return (bytes) => {
    const view = padded(bytes, bits * 2);
    const read = (at) => (bits === 64 ? view.getBigUint64(at) : BigInt(view.getUint32(at)));
    let state = start.map(cut);
    for (let at = 0; at < view.byteLength; at += bits * 2) {
      let [a, b, c, d, e, f, g, h] = state;
      for (let i = 0, w = []; i < rounds; i++) {
        w[i] = i < 16 ? read(at + (i * bits) / 8) : cut(w[i - 16] + small(w[i - 15], turns[0]) + w[i - 7] + small(w[i - 2], turns[1]));
        const first = h + big(e, turns[3]) + ((e & f) ^ (~e & g)) + (CUBE_ROOTS[i] >> (64n - width)) + w[i];
        const second = big(a, turns[2]) + ((a & b) ^ (a & c) ^ (b & c));
        [a, b, c, d, e, f, g, h] = [cut(first + second), a, b, c, cut(d + first), e, f, g];
      }
      state = [a, b, c, d, e, f, g, h].map((word, index) => cut(word + state[index]));
    }
    return Uint8Array.fromHex(state.map((word) => word.toString(16).padStart(bits / 4, "0")).join("")).slice(0, size);
  };
}

const HASHES = {
  md5,
  sha1,
  sha224: sha2(NARROW, SQUARE_ROOTS.slice(8), 28),
  sha256: sha2(NARROW, SQUARE_ROOTS.slice(0, 8).map((word) => word >> 32n), 32),
  sha384: sha2(WIDE, SQUARE_ROOTS.slice(8), 48),
  sha512: sha2(WIDE, SQUARE_ROOTS.slice(0, 8), 64),
};

function hmac(name, key, bytes) {
  const hash = HASHES[name];
  const block = new Uint8Array(name === "sha384" || name === "sha512" ? 128 : 64);
  block.set(key.length > block.length ? hash(key) : key);
  const after = (pad, rest) => hash(Uint8Array.from([...block.map((byte) => byte ^ pad), ...rest]));
  return after(0x5c, after(0x36, bytes));
}

module.exports = { HASHES, hmac };
