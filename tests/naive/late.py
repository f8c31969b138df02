"""Late feedback, straight from its definition."""


def order_of_events(due_steps):
    """Each step's choice, and then the steps whose rewards are given, oldest first."""
    events = []
    for step in range(len(due_steps)):
        events.append(("choice", step))
        events += [("reward", earlier) for earlier, due in enumerate(due_steps) if due == step]
    return events


def delayed(steps, horizon):
    return [step + steps for step in range(horizon)]


def batched(size, horizon):
    return [
        next(t for t in range(step, step + size) if (t + 1) % size == 0) for step in range(horizon)
    ]
