"""What every policy is built on: the base classes, their state, a step, and tuning."""
