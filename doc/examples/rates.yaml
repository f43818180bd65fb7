# The sparse grid's rate follows the decay j^-s of the modes, and not their number J. Monte Carlo stays at 1/2.
#   smolyak-bip study convergence rates.yaml --output rates
model:
  type: diffusion
  domain: interval
  cells: 256
  coefficient: {mean: 1, modes: 0.4*cos(j*pi*x1)/j^2}
  source: 10
  observe: {points: [0.25, 0.5, 0.75]}
  qoi: {points: [0.4]}
parameters: 16
data: [0.9, 1.3, 1.0]
noise: {std: 0.2}
study:
  methods: [smolyak, mc]
  max_solves: 8192
  repeats: 16
  cases:
    s = 2, J = 16: []
    s = 3, J = 16: [model.coefficient.modes=0.4*cos(j*pi*x1)/j^3]
    s = 4, J = 16: [model.coefficient.modes=0.4*cos(j*pi*x1)/j^4]
    s = 2, J = 256: [parameters=256]
    s = 3, J = 256: [parameters=256, model.coefficient.modes=0.4*cos(j*pi*x1)/j^3]
    s = 4, J = 256: [parameters=256, model.coefficient.modes=0.4*cos(j*pi*x1)/j^4]
