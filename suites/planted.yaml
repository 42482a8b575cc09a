# Recovery of a planted independent set in G(n, 1/2), against the size of that set.
name: planted
seed: 1
trials: 20
models:
  - planted: {n: 2000, p: 0.5, size: [20, 25, 30, 35, 40, 45, 50, 60, 70]}
algorithms:
  - top_degree: {size: size}
  - spectral: {size: size}
  - amp: {size: size}
metrics: [size, recovery]
