"""Arms, noise, mean paths and the subclasses of the host's `MAB`."""
