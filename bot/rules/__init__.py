"""Which calls run, which are refused and which wait for whom. Pure: no database, clock or network."""
