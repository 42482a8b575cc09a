"""The base classes that plugins extend."""
