"""The ``clinical-ner`` command: one thin module per subcommand."""
