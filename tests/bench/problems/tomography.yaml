# rte_direct.c solves the same problem, at y = 0.
model:
  type: rte
  domain: square
  cells: 32
  angles: 8
  knudsen: 0.25
  scattering: {form: exp, mean: 0.5*sin(pi*x1)*cos(2*x2), modes: [x1]}
  sources: [x1, x2, x1*x2, x1^2 - x2^2]
  detectors: [x1, x2, x1*x2, x1^2 - x2^2]
  qoi: {points: [[0.5, 0.5]]}
parameters: 1
