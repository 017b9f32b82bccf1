"""Clinical values as people type them: numbers, their type and unit, and their severity."""
