"""Finding the mistakes in agents and rules that their types alone do not show."""
