"""The ``independent_parts`` shortcut: groups of rows too far apart to interact are fitted apart."""
