"""A study's results for people: one offline HTML page, its figures, and its tables as CSV and LaTeX."""
