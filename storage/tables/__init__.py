"""One module for each group of tables: its records, and the statements that read and write them."""
