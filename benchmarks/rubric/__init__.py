"""How many falsified figures and invented trace IDs the rubric catches, and how many true ones."""
