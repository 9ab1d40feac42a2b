"""`python -m stanmodels`."""

from stanmodels.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
