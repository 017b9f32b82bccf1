"""Conversion of input records to posts: columns, cleaning, masking, language and filters."""
