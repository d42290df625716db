"""An approver's question about a card: what the model is given, and the job that asks it."""
