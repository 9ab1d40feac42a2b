"""The terms that a family's parameters are made of. Each is a file here, and one under stan/."""
