# The steps of the impossibility proof, and the step at which each algorithm fails its assumptions.
name: overlap-gap
seed: 1
trials: 12
models:
  - gnp: {n: 1000, d: 10}
algorithms:
  - greedy
  - degree_greedy
  - min_degree
  - local: {rounds: [1, 3]}
  - fourier_polynomial: {degree: 32}
metrics:
  - size
  - path: {c: 0.05}
  - overlap_gap: {epsilon: 1}
  # min_degree finds sets of 1.2 Phi. The proof would need 126 sets, which do not fit in n vertices.
  - overlap_gap: {epsilon: 0.2, sets: 4}
  # degree_greedy finds sets of 1.1 Phi, and is also stable.
  - overlap_gap: {epsilon: 0.1, sets: 4}
  - overlaps: {rho: [0, 0.25, 0.5, 0.75, 0.9, 0.99]}
