"""Who must say so: rules, opening and settling a Request, deadlines."""
