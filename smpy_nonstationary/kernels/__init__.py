"""What all compiled code shares: the compiler's settings and the random generator."""
