# A decay curve from a program. Its first three outputs meet the data; the fourth is the half-life.
model:
  type: command
  run: [python3, decay.py]
parameters:
  - {name: amount, range: [1, 3]}
  - {name: rate, range: [0.2, 2]}
data: [1.36, 0.88, 0.42]
noise: {std: 0.05}
