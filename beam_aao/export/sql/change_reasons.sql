-- For publication. The share is left out: with it, a suppressed reason could be computed from the others.
SELECT treatment, change, reason, author_count FROM result;
