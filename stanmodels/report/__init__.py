"""What a reader sees: printed fits, figures, tables and the HTML report."""
