"""The sections of measure.py, and what they share."""
