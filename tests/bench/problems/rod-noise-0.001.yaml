# A rod of unknown conductivity, seen at seven points with noise 0.001.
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
data: [2.098793, 3.940265, 5.407066, 6.348122, 6.551372, 5.725004, 3.500776]
noise: {std: 0.001}
method: {tolerance: 0.001}
