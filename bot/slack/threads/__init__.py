"""`read_threads`: giving an agent the earlier messages of the thread in which it is mentioned."""
