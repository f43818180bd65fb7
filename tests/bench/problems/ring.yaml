# A posterior on a thin, wavy ring in two dimensions, which calls for subdivision.
model:
  type: formula
  observe: [y1^2 + y2^2 + 0.05*sin(20*y1)*cos(20*y2)]
  qoi: [exp(y1)*y2^2]
parameters: 2
data: [0.5]
noise: {std: 0.002}
method: {tolerance: 1.0e-11, max_solves: 1.0e+9}
