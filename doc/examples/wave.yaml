# An indefinite operator: -u'' - k^2 u = f, with k^2 between the first two resonances, pi^2 and 4 pi^2.
model:
  type: diffusion
  domain: interval
  cells: 200
  coefficient: 1
  reaction: {mean: -25, modes: [-6, -4*cos(pi*x1)]}
  source: 10*x1
  observe: {points: [0.25, 0.5, 0.75]}
  qoi: {integrals: [1]}
parameters: 2
data: {truth: [0.3, -0.5], seed: 1}
noise: {std: 0.01}
