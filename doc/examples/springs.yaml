# Three springs in a row, fixed at one end and pulled at the other. Spring j has the stiffness 2 + y_j.
model:
  type: linear-system
  mean: [[4, -2, 0], [-2, 4, -2], [0, -2, 2]]
  modes:
    - [[1, 0, 0], [0, 0, 0], [0, 0, 0]]
    - [[1, -1, 0], [-1, 1, 0], [0, 0, 0]]
    - [[0, 0, 0], [0, 1, -1], [0, -1, 1]]
  rhs: [0, 0, 1]
  observe: [[1, 0, 0], [0, 0, 1]]   # the first and the last joint
  qoi: [[0, 1, 0]]                  # the one between
parameters: 3
data:                               # three independent measurements
  - [0.41, 1.52]
  - [0.38, 1.47]
  - [0.44, 1.55]
noise: {std: 0.05}
method: {tolerance: 1e-6}
