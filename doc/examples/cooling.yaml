# A cup of tea cools as T(t) = room + (start - room) exp(-rate t). When is it at 50 degrees?
# The readings in cooling.csv are made up.
model:
  type: formula
  observe:
    - room + (start - room) * exp(-rate * 2)
    - room + (start - room) * exp(-rate * 5)
    - room + (start - room) * exp(-rate * 10)
    - room + (start - room) * exp(-rate * 15)
  qoi:
    - log((start - room) / (50 - room)) / rate
parameters:
  - {name: start, range: [70, 100]}
  - {name: room, range: [18, 24]}
  - {name: rate, range: [0.01, 0.2]}
data: {file: cooling.csv, column: temperature}
noise: {std: 0.5}
