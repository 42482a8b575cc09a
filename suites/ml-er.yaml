# The Erdős–Rényi benchmarks of machine-learning papers, compared with published KaMIS means.
name: ml-er
description: >-
  These graphs are new samples from the models ER-[700-800] and ER-[9000-11000]. The published means
  are from other samples, so both sides of a comparison have sampling error.
seed: 1
trials: 64
models:
  - gnp: {n: {uniform: [700, 800]}, p: 0.15, label: "ER-[700-800]"}
  - gnp: {n: {uniform: [9000, 11000]}, p: 0.02, label: "ER-[9000-11000]"}
algorithms:
  - greedy
  - min_degree
  - belief_propagation
  - annealing: {seconds: [0.1, 1]}
metrics: [size]
published:
  - label: KaMIS
    source: Fractional Langevin Dynamics, NeurIPS 2025, Table 1
    size: {"ER-[700-800]": 44.87, "ER-[9000-11000]": 381.31}
