"""From annotations to graphs and tables."""
