# A problem in time: a bar cools through its left end, whose temperature is uncertain too.
model:
  type: diffusion
  domain: interval
  cells: 50
  coefficient: {form: exp, mean: 0, modes: 0.4*cos((j-1)*pi*x1)/j, count: 3}
  boundary: {mean: 20, modes: [5], first: 4}
  flux: {right: 0}
  time: {initial: 100, steps: 40, at: [0.05, 0.13, 0.4]}
  observe: {points: [0.3, 1]}
  qoi: {integrals: [1]}
parameters: 4
data: {truth: [0.5, -0.3, 0.2, 0.4], seed: 1}
noise: {std: 1}
