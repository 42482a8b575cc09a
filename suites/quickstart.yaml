# Greedy, local and polynomial algorithms on one sparse and one dense random graph model.
name: quickstart
seed: 1
trials: 20
target: {ratio: 1}
models:
  - gnp: {n: 1e5, d: 20}
  - gnp_half: {n: 1024}
algorithms:
  - greedy
  - min_degree
  - local: {rounds: 4, where: p < 0.5}
  - fourier_polynomial: {degree: 64, where: p < 0.5}
  - projection_polynomial: {degree: 16, where: p < 0.5}
  - search_polynomial: {where: p >= 0.5}
metrics: [size, delta]
