"""What a language model may see: `rules` reads `.aiignore`, and `reader` applies it and redacts secrets."""
