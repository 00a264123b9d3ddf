"""The SQL database: its tables, migrations and connections."""
