"""The models. Each answers to `core.model.Model`, and nothing generic imports one."""
