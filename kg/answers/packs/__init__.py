"""What a model needs for one action, in parts that each name their origin and hash."""
