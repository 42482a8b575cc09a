# The failure probability delta against n at k = 0.8 Phi, down to 1e-9, with fitted decay rates.
name: concentration
seed: 1
trials: 200
target: {ratio: 0.8}
models:
  - gnp: {n: [125, 250, 500, 750], d: 20}
algorithms:
  - greedy
  - local: {rounds: 4}
metrics:
  - size
  - delta
  - rare_delta: {particles: 150, moves: 10}
