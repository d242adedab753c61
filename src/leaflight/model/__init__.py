"""Named methods, fitting, the fitted model and its file."""
