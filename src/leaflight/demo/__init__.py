"""A simulated wheat trial, written as the files that a user would have, and the whole job run on it."""
