"""Reading and showing small pieces of text: values, names, durations and web addresses."""
