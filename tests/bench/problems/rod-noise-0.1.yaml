# A rod of unknown conductivity, seen at seven points with noise 0.1.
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
data: [1.988703, 3.902883, 5.6093, 6.412145, 6.617015, 5.674118, 3.337617]
noise: {std: 0.1}
method: {tolerance: 0.001}
