# Undo a Gaussian blur and keep the edges. The signal has a step, a ramp and a bump. Haar against db4:
#   smolyak-bip deconvolution.yaml --output haar
#   smolyak-bip deconvolution.yaml --output db4 --set parameters.besov.wavelet=db4
# For your own sharp signal, name its file as the truth, and set count to its length.
# For your own blurred measurements, write `data: FILE`, and set points to their number.
model:
  type: linear
  blur: {std: 0.02, points: 128}    # periodic; std is a share of the signal's length
parameters:
  count: 256                        # a power of two
  besov: {s: 2, p: 1, wavelet: haar, scale: 1}    # scale: about the size of the signal
data: {truth: deconvolution.csv, seed: 1}
noise: {relative: 0.02}
method: {tolerance: 5e-3}
