"""Everything that Sayso stores, and the only package that speaks SQL."""
