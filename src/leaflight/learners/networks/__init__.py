"""Neural networks: trained under JAX, which is imported only when training starts."""
