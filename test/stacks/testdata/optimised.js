// As lines.js, but optimised by V8, with one call inlined. It needs --allow-natives-syntax.
function block(lines) {
  console.log(lines.join());
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
function check(n) {
  if (n < 0) return block(new Error().stack.match(/(?<=optimised\.js:)\d+/g));
}
function pass(n) {
  const m = n | 0;
  return check(m);
}
function outer(n) {
  let sum = n + 1;
  sum -= 1;
  pass(sum);
  return sum;
}
%NeverOptimizeFunction(check);
%PrepareFunctionForOptimization(pass);
%PrepareFunctionForOptimization(outer);
outer(1); outer(2);
%OptimizeFunctionOnNextCall(outer);
outer(3);
outer(-1);
