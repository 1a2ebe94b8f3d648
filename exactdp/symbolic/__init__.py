"""Formulas in the discount and other parameters, and where each policy is optimal."""
