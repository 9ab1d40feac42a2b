"""The classical samplers, one a file. Each runs one chain from a random generator."""
