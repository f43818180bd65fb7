# A tensor coefficient: a laminate that conducts better along its fibres, whose slant is uncertain.
model:
  type: diffusion
  domain: square
  cells: 24
  coefficient:
    a11: {mean: 3, modes: [1]}
    a12: {mean: 0, modes: [0.8], first: 2}
    a22: 1
  source: 20
  observe: {points: [[0.25, 0.25], [0.75, 0.25], [0.5, 0.5]]}
  qoi: {integrals: [1]}
parameters: [{name: along}, {name: slant}]
data: {truth: [-0.4, 0.6], seed: 1}
noise: {std: 0.01}
