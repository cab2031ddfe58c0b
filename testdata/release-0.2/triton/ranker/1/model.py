"""Triton asks only that this file exists."""
