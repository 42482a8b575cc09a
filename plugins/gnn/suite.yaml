# The network beside the baselines, on graphs like its training graphs and on larger ones.
name: gnn
trials: 10
models:
  - gnp: {n: [1000, 10000], d: 10}
algorithms:
  - greedy
  - min_degree
  - portfolio: {steps: 1e4}
  - gnn: {checkpoint: gnn.pt, samples: [1, 16], label: gnn}
metrics: [size, stability]
