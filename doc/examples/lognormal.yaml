# A lognormal conductivity: its logarithm has three modes, whose weights are standard normal.
#   smolyak-bip lognormal.yaml --set method.type=laplace
#   smolyak-bip study small-noise lognormal.yaml --output small-noise
model:
  type: diffusion
  domain: interval
  cells: 64
  coefficient: {form: exp, mean: 0, modes: 0.5*cos(j*pi*x1)/j}
  source: 100*x1
  observe: {points: [0.125, 0.25, 0.5, 0.75]}
  qoi: {points: [0.4]}
parameters: {count: 3, normal: {mean: 0, std: 1}}
data: {truth: [0.8, -0.5, 1], seed: 1}
noise: {std: 0.05}
