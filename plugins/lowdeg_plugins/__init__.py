"""The built-in models, algorithms and metrics. They register as any plugin does."""
