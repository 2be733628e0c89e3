"""What a change must show and what is left to do, and the replies that say so."""
