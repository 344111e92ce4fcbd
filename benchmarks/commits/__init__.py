"""Measures whether the commit behind a bad release is ranked first."""
