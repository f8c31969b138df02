"""One family of policies a file, with its kernels inside its classes."""
