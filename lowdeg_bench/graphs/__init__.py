"""The graph, and the kernels behind its methods."""
