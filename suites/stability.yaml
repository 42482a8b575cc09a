# How much each output changes when edges are resampled, and the implied polynomial degree.
name: stability
seed: 1
trials: 40
models:
  - gnp: {n: 2e4, d: 10}
algorithms:
  - greedy
  - degree_greedy
  - min_degree
  - local: {rounds: [1, 3]}
  - random_polynomial: {rounds: 1, degree: 1, active_degree: 2}
  - fourier_polynomial: {degree: [4, 32]}
metrics:
  - size
  - stability: {rho: [0.5, 0.9, 0.99, 0.999]}
  - influence: {samples: 200}
  - path: {checkpoints: 21}
