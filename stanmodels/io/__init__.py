"""Files in and out: data with their labels, and saved fits."""
