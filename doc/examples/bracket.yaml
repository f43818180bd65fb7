# A Gmsh mesh: heat flows in through a hole, at an uncertain rate, past an insert of uncertain conductivity.
#   smolyak-bip bracket.yaml --output bracket
#   smolyak-bip study mesh bracket.yaml
model:
  type: diffusion
  domain: bracket.msh
  coefficient: {mean: 1 + 2*insert, modes: [2*insert]}    # a physical group is 1 on itself
  flux:
    hole: {mean: 10, modes: [3], first: 2}                 # the rest of the boundary is at 0
  observe: {points: [[0.85, 0.5], [1.15, 0.5], [1.65, 0.5]]}
  qoi: {integrals: [insert]}
parameters: [{name: conductivity}, {name: heating}]
data: {truth: [0.4, -0.3], seed: 1}
noise: {std: 0.02}
