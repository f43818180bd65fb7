# A decay curve from a server. Start it first: python3 server.py
model:
  type: umbridge
  url: http://127.0.0.1:4242
  name: forward
  config: {times: [0.5, 1, 2]}
parameters:
  - {name: amount, range: [1, 3]}
  - {name: rate, range: [0.2, 2]}
data: [1.36, 0.88, 0.42]
noise: {std: 0.05}
