"""Tables, figures, the papers' printed values and the HTML report."""
