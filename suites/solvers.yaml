# Set size against running time for the built-in solvers, with time budgets of up to one second.
name: solvers
description: >-
  The solvers run with several budgets on the same graphs. Results under a time budget depend on the
  machine. All other results are reproducible.
seed: 1
trials: 10
models:
  - gnp: {n: 2e4, d: [5, 20, 100]}
  - regular: {n: 2e4, d: 20}
  - gnp_half: {n: 400}
algorithms:
  - greedy
  - min_degree
  - metropolis: {fugacity: 100, steps: [100*n, 3000*n]}
  - belief_propagation: {iterations: [30, 100]}
  - annealing: {seconds: [0.01, 0.1, 1]}
  - edge_weighting: {seconds: [0.1, 1]}
  - portfolio: {seconds: [0.1, 1]}
  - exact: {seconds: 1}
metrics: [size]
