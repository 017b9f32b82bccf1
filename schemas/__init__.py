"""Every table, column and label, declared once."""
