"""Confidence intervals for a measure, and for the difference between two models."""
