# The Erdős–Rényi and RB benchmarks of machine-learning papers, compared with published means.
name: ml
description: >-
  These graphs are new samples from the papers' models. The published means are from other samples,
  so both sides of a comparison have sampling error. On RB graphs that error can exceed the
  difference between solvers, because the optimum varies from graph to graph.
seed: 1
trials: 64
models:
  - gnp: {n: {uniform: [700, 800]}, p: 0.15, label: "ER-[700-800]"}
  - gnp: {n: {uniform: [9000, 11000]}, p: 0.02, label: "ER-[9000-11000]"}
  - rb_small: {label: RB-small, trials: 500}
  - rb_large: {label: RB-large}
algorithms:
  - greedy
  - min_degree
  - belief_propagation
  - portfolio: {seconds: 0.1}
metrics: [size]
published:
  - label: KaMIS
    source: Fractional Langevin Dynamics, NeurIPS 2025, Table 1
    size: {"ER-[700-800]": 44.87, "ER-[9000-11000]": 381.31, RB-small: 20.10, RB-large: 43.15}
  - label: Fractional Langevin Dynamics on an H100
    source: Fractional Langevin Dynamics, NeurIPS 2025, Table 1
    size: {"ER-[700-800]": 44.37, "ER-[9000-11000]": 377.50, RB-small: 20.02, RB-large: 40.25}
