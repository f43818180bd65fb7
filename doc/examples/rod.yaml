# A heated rod whose conductivity has 16 uncertain modes, with settings for five studies:
#   smolyak-bip study convergence rod.yaml --output convergence
#   smolyak-bip study truncation rod.yaml --output truncation
#   smolyak-bip study stability rod.yaml --output stability
#   smolyak-bip study mesh rod.yaml --output mesh
#   smolyak-bip study multilevel rod.yaml --output multilevel
model:
  type: diffusion
  domain: interval
  cells: 64
  coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)/j^3}
  source: 100*x1
  observe: {points: [0.25, 0.5, 0.75]}
  qoi: {points: [0.6], integrals: [1]}
parameters: 16
data: [3.94, 6.35, 5.73]
noise: {std: 0.5}
study:
  methods: [smolyak, auto, qmc, mc, mcmc]
  terms: [1, 2, 3, 4, 6, 8]
  direction: [0, 1, 0]
  sizes: [0.001, 0.01, 0.1, 1]
  cells: [16, 32, 64, 128, 256]
  truth: [0.2, -0.5, 0.3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
