"""Studies: comparisons of methods that a recipe describes, and the five papers as recipes."""
