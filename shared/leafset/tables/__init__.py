"""Tables as people and platforms save them: text, workbooks and Darwin Core Archives."""
