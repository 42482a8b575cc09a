# Set size against polynomial degree in G(n, 1/2), the setting of Theorem 1.9 and its open problem.
name: dense
seed: 1
trials: 40
# The default rounding tolerance, eta = Phi/(16 n), allows at most one error at these values of n.
target: {ratio: 1}
models:
  - gnp_half: {n: [256, 1024, 4096, 16384, 65536]}
algorithms:
  - greedy
  # A set of size k needs degree k(k - 1). For each n, the largest size is log2(n) + 2.
  - search_polynomial: {size: [2, 4, 6, 8, 10]}
  - search_polynomial: {size: 12, where: n >= 1024}
  - search_polynomial: {size: 14, where: n >= 4096}
  - search_polynomial: {size: 16, where: n >= 16384}
  - search_polynomial: {size: 18, where: n >= 65536}
  # For comparison, this polynomial approximates greedy, and works well only on sparse graphs.
  - fourier_polynomial: {degree: [16, 64], where: n <= 1024}
metrics: [size, delta, gamma, eta]
