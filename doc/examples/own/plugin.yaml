# A decay curve from a shared object. Build it first, as plugin.c says.
model:
  type: plugin
  library: plugin.so
parameters:
  - {name: amount, range: [1, 3]}
  - {name: rate, range: [0.2, 2]}
data: [1.36, 0.88, 0.42]
noise: {std: 0.05}
