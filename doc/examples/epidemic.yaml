# An outbreak: the susceptible are exposed, turn infectious, and recover. How many escape it?
# The weekly shares of the infectious are made up.
model:
  type: ode
  states:
    susceptible: {initial: 1 - exposed, rate: -contact * susceptible * infectious}
    exposed: {initial: 0.002, rate: contact * susceptible * infectious - exposed / latency}
    infectious: {initial: 0, rate: exposed / latency - infectious / illness}
  observe:
    at: [7, 14, 21, 28, 35, 42, 49, 56]
    values: [infectious]
  qoi: {at: 120, values: [susceptible]}
parameters:
  - {name: contact, range: [0.3, 0.9]}
  - {name: latency, range: [2, 5]}
  - {name: illness, range: [3, 8]}
data: [0.004, 0.011, 0.047, 0.120, 0.184, 0.139, 0.073, 0.026]
noise: {std: 0.005}
