"""Host-style configuration files, one for each experiment. Copy one to start your own."""
