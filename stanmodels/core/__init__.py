"""What generic code knows of a model: its variables, their draws, and the protocol."""
