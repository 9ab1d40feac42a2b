"""The methods that a course teaches, on arrays: samplers, the estimators of Chib, and coda."""
