# Set size, rounding errors and gamma against polynomial degree, for d = 5 to 100 (Theorem 1.4).
name: achievability
seed: 1
trials: 20
models:
  - gnp: {n: 1e5, d: [5, 10, 20, 50, 100]}
algorithms:
  - greedy
  # This is the local rule that the next two polynomials approximate, at their default parameters.
  - local: {rounds: 2, active_degree: 3}
  - random_polynomial: {degree: [4, 8, 16, 32, 64]}
  - low_degree_polynomial: {degree: 32}
  - fourier_polynomial: {degree: [4, 8, 16, 32, 64, 128, 256]}
  # This polynomial finds smaller sets, but its gamma is known exactly.
  - projection_polynomial: {degree: [4, 8, 16], where: d <= 20}
  # This polynomial needs a degree of about 10 d. At this n, its values are too large if d > 20.
  - lookahead_polynomial: {degree: [32, 64, 128, 192, 256], where: d <= 20}
  # This polynomial is slow, so it runs only at the smallest d.
  - two_class_polynomial: {degree: [32, 64], where: d <= 5}
metrics: [size, delta, gamma, eta, tree_limit]
