"""The language of formulas and expressions: parsed, and evaluated without running any code."""
