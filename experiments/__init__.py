"""The experiments, one script a table or figure."""
