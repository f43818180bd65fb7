# The problem whose solves the sample stores hold. Its points are exact in binary, so every machine asks for the
# same ones. Never change it or its matrix, and never remake a sample: users have stores like these.
#   smolyak-bip sample.yaml --store format-N.db
model:
  type: linear-system
  mean: stiffness.csv
  modes: [[[1, 0], [0, 0]], [[0, 0], [0, 1]]]
  rhs: [1, 1]
  qoi: [[1, 0]]
parameters: 2
method: {level: 1}
