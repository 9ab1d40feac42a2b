"""What users ask of a posterior: summaries, predictions, checks and evidence."""
