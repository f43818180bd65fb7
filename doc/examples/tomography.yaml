# Optical tomography: a scattering coefficient on the square, from light on its boundary.
#   smolyak-bip tomography.yaml --output tomography
#   smolyak-bip study diffusion-limit tomography.yaml --output limit
model:
  type: rte
  domain: square
  cells: 8
  angles: 4
  knudsen: 0.05
  scattering:                     # log sigma is a sum of four bumps
    form: exp
    mean: 0
    modes:
      - exp(-20*((x1-0.3)^2 + (x2-0.3)^2))
      - exp(-20*((x1-0.7)^2 + (x2-0.3)^2))
      - exp(-20*((x1-0.3)^2 + (x2-0.7)^2))
      - exp(-20*((x1-0.7)^2 + (x2-0.7)^2))
  sources: [x1, x2, x1*x2, x1^2-x2^2]
  detectors: [x1, x2, x1*x2, x1^2-x2^2]
parameters: 4
data: {truth: [0.8, -0.3, 0, 0.5], seed: 1}
noise: {std: 0.0005}
study:
  knudsen: [1e-4, 3e-5, 1e-5, 3e-6, 1e-6]
  tolerance: 0.05
