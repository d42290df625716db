"""`sayso run`: an agent in the terminal, where whoever is typing answers every Request."""
