"""Vector arithmetic for Numba kernels. Nothing here knows about GANs."""
