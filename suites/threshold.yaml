# Set size divided by Phi for each family of algorithms, for d = 3 to 1000.
name: threshold
seed: 1
trials: 4
models:
  - gnp: {n: 3e5, d: [3, 5, 10, 20, 50, 100, 300, 1000]}
algorithms:
  - annealing: {steps: 100*n, label: annealing (100 n steps)}
  - belief_propagation: {where: d <= 100}
  - min_degree
  - degree_greedy
  - greedy
  - lookahead_polynomial: {degree: 10*d, scale: 1.5, where: d <= 50}
  # For d > 100, this polynomial's values are too large unless n is far larger.
  - fourier_polynomial: {degree: 3*d, where: d <= 100}
  - local: {rounds: 4}
  - random_polynomial:
      degree: 64
      rounds: 2
      active_degree: 3
      label: "the paper's polynomial (degree 64, 2 rounds, active_degree 3)"
