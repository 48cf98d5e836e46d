"""The one table of options. It feeds checks, help, the schema, types and the page's form."""
