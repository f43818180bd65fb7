# A rod of unknown conductivity, seen at seven points with noise 0.01.
model:
  type: diffusion
  domain: interval
  cells: 64
  coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)/j^2}
  source: 100*x1
  observe:
    points: [0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875]
  qoi:
    points: [0.3]
parameters: 32
data: [2.088785, 3.936867, 5.425451, 6.353942, 6.55734, 5.720378, 3.485943]
noise: {std: 0.01}
method: {tolerance: 0.001}
