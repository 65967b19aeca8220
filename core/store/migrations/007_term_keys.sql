-- Plurals such as "eggs" and "cloves" had other keys than their singulars.
UPDATE mentions SET term = key
FROM (SELECT surface AS spelt, term_key(surface) AS key FROM (SELECT DISTINCT surface FROM mentions))
WHERE surface = spelt AND term <> key;
UPDATE tasks SET item = 'term ' || term_key(context[start - context_start + 1 : "end" - context_start])
WHERE kind = 'term';
UPDATE verdicts SET item = 'term ' || term_key(context[start - context_start + 1 : "end" - context_start])
WHERE kind = 'term';
