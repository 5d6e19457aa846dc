// Prints the lines that V8 itself gives for its stack ☃, and blocks there.
function block(lines) {
  console.log(lines.join());
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
function inner(settings) {
  try { settings.missing.field; } catch { settings = null; }
  return block(new Error().stack.match(/(?<=lines\.js:)\d+/g));
}
class Batch {
  run() {
    const first = 1;
    return [first].map(item => {
      const settings = {item};
      return inner(settings) + first;
    });
  }
}
function* steps() {
  yield 1;
  new Batch()
    .run();
}
const running = steps();
running.next();
running.next();
