"""`worst_case`: the search for the environment on which a policy has the most regret."""
