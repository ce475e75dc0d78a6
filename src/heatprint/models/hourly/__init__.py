"""Models of single hours. Their arrays have a row a day and 24 columns."""
