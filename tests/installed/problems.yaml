# Small problems that together use every key of the problem file. test_schema.py supplies the files and the server.
# A file with `study` is for the study that its document is named after.
box:
  model:
    type: diffusion
    domain: square
    cells: 2
    gauss_points: 2
    coefficient: {mean: 2, modes: 0.1/j, form: affine, first: 1, count: 1}
    reaction: {mean: 1, modes: [0.1], form: exp, first: 2, count: 1}
    source: 1
    boundary: x1
    flux: {top: 1}
    observe: {points: [[0.5, 0.5]], integrals: [1]}
    qoi: {integrals: x1}
  parameters: {count: 2, range: [-1, 1]}
  data: {truth: [0.1, 0.2], seed: 1}
  noise: {relative: 0.1}
  method: {type: smolyak, tolerance: 0.01, max_solves: 100, rule: leja, level: 1, weights: [1, 2]}
tensor:
  model:
    type: diffusion
    domain: cube
    cells: 2
    coefficient: {a11: {mean: 2, modes: [0.1]}, a12: 0.1, a22: 2, a13: 0, a23: 0, a33: 2}
    source: 1
  parameters: 1
moving:
  model:
    type: diffusion
    domain: interval
    cells: 2
    coefficient: 1
    displacement: [0.1*y1*x1]
    time: {initial: 1, steps: 2, at: [0.5, 1]}
  parameters: [{range: [0, 1]}]
  method: {type: mc, samples: 10, seed: 1}
gmsh:
  model: {type: diffusion, domain: slab.msh, subdivide: 1, coefficient: 1, source: 1}
  parameters: 1
system:
  model:
    type: linear-system
    mean: [[2, 0], [0, 2]]
    modes: [[[1, 0], [0, 0]]]
    rhs: {mean: [1, 1], modes: [[0, 1]], first: 2, count: 1}
    observe: [[1, 0]]
    qoi: [[0, 1]]
  parameters: 2
  data: [[0.5], [0.6]]
  noise: {covariance: [[1]]}
files:
  model:
    type: linear-system
    mean: {file: table1.csv, column: [a, b]}
    modes: table{j}.csv
    rhs: {file: table1.csv, column: 1}
  parameters: {count: 1, range: [0, 1]}
  data: {file: table1.csv, column: b}
  noise: {std: [1, 2]}
rte:
  model:
    type: rte
    domain: interval
    cells: 2
    angles: 2
    knudsen: 0.5
    inflow: corrected
    scattering: {mean: 1, modes: [0.1]}
    sources: [x1]
    detectors: x1
    qoi: {points: [0.5], integrals: [1]}
  parameters: 1
ode:
  model:
    type: ode
    states: {u: {initial: 1, rate: -k*u}}
    observe: {at: [1, 2], values: [u]}
    qoi: {at: 3, values: u}
    accuracy: 1e-6
    max_steps: 1000
  parameters: [{name: k, normal: {mean: 1, std: 0.1}}]
linear:
  model: {type: linear, matrix: [[1, 2]], qoi: [[1, 0]]}
  parameters: {count: 2, normal: {mean: [0, 1], covariance: [[2, 1], [1, 2]]}}
blur:
  model: {type: linear, blur: {std: 0.1, points: 2}}
  parameters: {count: 4, besov: {s: 2, p: 1, wavelet: db2, scale: 1}}
command:
  model: {type: command, run: [cat, -u], observations: 1, timeout: 60, revision: 1}
  parameters: 2
umbridge:
  model: {type: umbridge, url: SERVER, name: forward, config: {times: [1]}, observations: 1, timeout: 0.1, revision: a}
  parameters: {count: 2, range: [1, 2]}
plugin:
  model: {type: plugin, library: plugin.so, revision: 1}
  parameters: {count: 2, range: [1, 2]}
convergence:
  model: {type: formula, observe: [y1], qoi: y1^2}
  parameters: 1
  study: {methods: [mc], max_solves: 128, repeats: 1, cases: {plain: [parameters=1]}}
truncation:
  <<: &rod
    model: {type: diffusion, domain: interval, cells: 2, coefficient: {mean: 2, modes: 0.1/j}, source: 1,
            observe: {points: 0.5}}
    parameters: 2
    data: 0.06
    noise: {std: 1}
  study: {terms: [1], tolerance: 0.1}
stability: {<<: *rod, study: {direction: [1], sizes: [0.1]}}
mesh: {<<: *rod, study: {cells: [2, 4]}}
small-noise: {<<: *rod, study: {scales: [1, 0.5]}}
multilevel: {<<: *rod, study: {truth: [0, 0], tolerance: 0.1}}
diffusion-limit:
  <<: *rod
  model: {type: rte, domain: interval, cells: 1, knudsen: 1, scattering: {mean: 1, modes: [0.1]}, sources: x1,
          detectors: x1}
  study: {knudsen: [0.1]}
