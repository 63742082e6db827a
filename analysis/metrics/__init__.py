"""Automatic scores of explanations, whose worth a study can then test."""
