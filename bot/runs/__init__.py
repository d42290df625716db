"""What an agent is, how a run starts, and how its state follows its calls."""
