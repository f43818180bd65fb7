# An uncertain domain: the top of a square is dented and tilted. Points refer to the square before it moves.
model:
  type: diffusion
  domain: square
  cells: 16
  displacement: [0, x2 * (0.2*dent*sin(pi*x1) + 0.1*tilt*(2*x1 - 1))]
  coefficient: 1
  source: 10
  observe: {points: [[0.25, 0.75], [0.75, 0.75], [0.5, 0.5]]}
  qoi: {integrals: [1]}
parameters: [{name: dent}, {name: tilt}]
data: {truth: [-0.5, 0.3], seed: 1}
noise: {std: 0.01}
