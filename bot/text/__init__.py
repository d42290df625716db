"""Reading and showing small pieces of text: values, names, quotations, durations and web addresses."""
