"""The processes that extract files and, in a large build, help to resolve them."""
