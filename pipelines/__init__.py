"""One short module for each command: options and wiring."""
