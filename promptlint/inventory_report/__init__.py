"""Everything found in a project, ranked by weight. `build` makes the report; the other modules print it."""
